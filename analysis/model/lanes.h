#pragma once

#include <cstddef>
#include <cstring>
#include <queue>

#include "analysis/model/span.h"

namespace slicescope {

/// The times of an array of any kind of event, read in place.
class SpanArray {
public:
    template <class Event>
    explicit SpanArray(std::span<const Event> events)
        : bytes_(std::as_bytes(events).data()), stride_(sizeof(Event)), size_(events.size()) {
        static_assert(offsetof(Event, start) == offsetof(Span, start) &&
                      offsetof(Event, end) == offsetof(Span, end));
    }

    std::size_t size() const { return size_; }
    Span operator[](std::size_t index) const {
        Span span;
        std::memcpy(static_cast<void*>(&span), bytes_ + index * stride_, sizeof span);
        return span;
    }

private:
    const std::byte* bytes_;
    std::size_t stride_;
    std::size_t size_;
};

/// Events of one array that do not overlap, so that both their starts and their ends are sorted.
/// A position counts within the lane, and an index within the array, which must outlive the lane.
class Lane {
public:
    /// The whole of an array that has no overlaps.
    explicit Lane(SpanArray events) : events_(events), size_(events.size()) {}
    Lane(SpanArray events, std::vector<std::uint32_t> indexes)
        : events_(events), size_(indexes.size()), indexes_(std::move(indexes)) {}

    std::size_t size() const { return size_; }
    std::uint32_t indexAt(std::size_t position) const {
        return indexes_.empty() ? static_cast<std::uint32_t>(position) : indexes_[position];
    }
    Span operator[](std::size_t position) const { return events_[indexAt(position)]; }

private:
    SpanArray events_;
    std::size_t size_;
    std::vector<std::uint32_t> indexes_;
};

/// Puts each event into the first lane with room for it, which gives nested ranges their depth.
class LanePacker {
public:
    explicit LanePacker(SpanArray events) : events_(events) {}

    /// Events must come in order of their starts, the longer first.
    void add(std::uint32_t index);
    /// Leaves the packer unusable.
    std::vector<Lane> finish();

private:
    template <class Value>
    using MinHeap = std::priority_queue<Value, std::vector<Value>, std::greater<>>;

    SpanArray events_;
    std::vector<std::vector<std::uint32_t>> lanes_;
    MinHeap<std::pair<Nanos, std::size_t>> busyUntil_;
    MinHeap<std::size_t> free_;
    std::size_t latestLane_ = 0;
};

}  // namespace slicescope
