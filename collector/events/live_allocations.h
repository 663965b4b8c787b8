#pragma once

#include <algorithm>
#include <map>
#include <tuple>
#include <vector>

#include "collector/events/events.h"

namespace slicescope {

/// Replays one process's memory events, and keeps a `Note` with each allocation while it is live.
template <class Note>
class LiveAllocations {
public:
    struct Entry {
        MemoryEvent birth;
        Note note{};

        std::uint64_t bytes() const { return std::max<std::int64_t>(birth.amount, 0); }
        bool holds(std::uint64_t address) const { return address - birth.address < bytes(); }
    };
    struct Effect {
        /// The live allocation that the event concerns, if any.
        Entry* entry = nullptr;
        bool isNew = false;
        /// What it released, or else took the place of: that was released unseen, as with its context.
        std::vector<Entry> ended;
    };

    Effect follow(const MemoryEvent& event) {
        using enum MemoryEvent::Kind;
        Entry* const held = holding(event.address);
        // A second recording of a process announces again what the first one saw.
        const bool isKnown =
            held != nullptr && held->birth.address == event.address && held->birth.amount == event.amount;
        if (event.kind == Allocation || (event.kind == EarlierAllocation && !isKnown)) {
            return begin({event}, held != nullptr ? held->birth.address : event.address);
        }
        if (event.kind == Release && held != nullptr) {
            return {.ended = {std::move(live_.extract(held->birth.address).mapped())}};
        }
        return {held};
    }

    /// Null if none does.
    Entry* holding(std::uint64_t address) {
        const auto after = live_.upper_bound(address);
        return after != live_.begin() && std::prev(after)->second.holds(address) ? &std::prev(after)->second
                                                                                 : nullptr;
    }
    /// By address.
    const std::map<std::uint64_t, Entry>& all() const { return live_; }

private:
    Effect begin(const Entry& entry, std::uint64_t coveredFrom) {
        Effect effect{.isNew = true};
        auto covered = live_.lower_bound(coveredFrom);
        while (covered != live_.end() && covered->first < entry.birth.address + entry.bytes()) {
            effect.ended.push_back(std::move(covered->second));
            covered = live_.erase(covered);
        }
        effect.entry = &(live_[entry.birth.address] = entry);
        return effect;
    }

    std::map<std::uint64_t, Entry> live_;
};

/// What must be remembered of memory events that are left out, so that later ones still make sense: the live
/// allocations, with their attach states and advice.
class MemoryState {
public:
    void follow(const MemoryEvent& event) {
        const auto effect = processes_[event.process].follow(event);
        const bool isAdvice = event.kind == MemoryEvent::Kind::Advice;
        if (effect.entry != nullptr &&
            (effect.isNew || isAdvice || event.kind == MemoryEvent::Kind::Attach)) {
            effect.entry->note[{event.address, event.kind, isAdvice ? event.detail : MemoryEvent::Detail{}}] =
                {followed_++, event};
        }
    }

    /// In their order, as if first seen at that time. One that ends later is not left out, and so is not
    /// here.
    std::vector<MemoryEvent> asOf(Nanos time) const {
        std::map<std::size_t, MemoryEvent> inOrder;
        for (const auto& [process, allocations] : processes_) {
            for (const auto& [address, entry] : allocations.all()) {
                for (const auto& [subject, numbered] : entry.note) {
                    inOrder.insert(numbered);
                }
            }
        }
        std::vector<MemoryEvent> events;
        for (auto [number, event] : inOrder) {
            if (event.end <= time) {
                event.start = event.end = time;
                event.kind = event.kind == MemoryEvent::Kind::Allocation
                                 ? MemoryEvent::Kind::EarlierAllocation
                                 : event.kind;
                events.push_back(event);
            }
        }
        return events;
    }

private:
    /// An event overrides an earlier one with the same subject.
    using Subject = std::tuple<std::uint64_t, MemoryEvent::Kind, MemoryEvent::Detail>;
    using Latest = std::map<Subject, std::pair<std::size_t, MemoryEvent>>;

    std::map<ProcessId, LiveAllocations<Latest>> processes_;
    std::size_t followed_ = 0;
};

}  // namespace slicescope
