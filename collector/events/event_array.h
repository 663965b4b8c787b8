#pragma once

#include <algorithm>
#include <cstdlib>
#include <new>
#include <span>
#include <type_traits>
#include <utility>

namespace slicescope {

/// A growing array of plain events. A std::vector holds two copies while it grows, which would
/// double a trace's peak memory; realloc moves a large block by remapping its pages.
template <class Event>
class EventArray {
    static_assert(std::is_trivially_copyable_v<Event>);

public:
    EventArray() = default;
    EventArray(const EventArray&) = delete;
    EventArray& operator=(const EventArray&) = delete;
    EventArray(EventArray&& other) noexcept { swap(other); }
    EventArray& operator=(EventArray&& other) noexcept {
        swap(other);
        return *this;
    }
    ~EventArray() { std::free(events_); }

    void append(const Event& event) {
        if (size_ == capacity_) {
            grow();
        }
        new (events_ + size_++) Event(event);
    }

    /// Moves the other array's events to the end of this one.
    void absorb(EventArray other) {
        if (other.size_ > size_) {
            swap(other);
        }
        for (const Event& event : other.view()) {
            append(event);
        }
    }

    template <class Predicate>
    void eraseIf(Predicate predicate) {
        size_ = static_cast<std::size_t>(std::remove_if(events_, events_ + size_, predicate) - events_);
    }

    std::span<const Event> view() const { return {events_, size_}; }
    std::span<Event> edit() { return {events_, size_}; }

private:
    void grow() {
        const std::size_t capacity = 2 * capacity_ + 16;
        void* block = std::realloc(static_cast<void*>(events_), capacity * sizeof(Event));
        if (block == nullptr) {
            throw std::bad_alloc();
        }
        events_ = static_cast<Event*>(block);
        capacity_ = capacity;
    }

    void swap(EventArray& other) noexcept {
        std::swap(events_, other.events_);
        std::swap(size_, other.size_);
        std::swap(capacity_, other.capacity_);
    }

    Event* events_ = nullptr;
    std::size_t size_ = 0;
    std::size_t capacity_ = 0;
};

}  // namespace slicescope
