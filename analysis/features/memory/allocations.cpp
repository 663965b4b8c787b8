#include "analysis/features/memory/allocations.h"

#include <map>

namespace slicescope {
namespace {

using Kind = MemoryEvent::Kind;

class Replay {
public:
    Replay(std::vector<Allocation>& allocations, Span whole) : allocations_(allocations), whole_(whole) {}

    AllocationId take(const MemoryEvent& event) {
        const AllocationId id = holding(event.address);
        // A second recording of a process announces again what the first one saw.
        const bool known = id != kNone && allocations_[id].address == event.address &&
                           allocations_[id].bytes == amountOf(event);
        if (event.kind == Kind::Allocation || (event.kind == Kind::EarlierAllocation && !known)) {
            return begin(event);
        }
        if (id != kNone) {
            apply(event, allocations_[id]);
        }
        return id;
    }

private:
    AllocationId holding(std::uint64_t address) const {
        const auto after = live_.upper_bound(address);
        if (after == live_.begin()) {
            return kNone;
        }
        const auto& [base, id] = *std::prev(after);
        return address - base < static_cast<std::uint64_t>(allocations_[id].bytes) ? id : kNone;
    }

    AllocationId begin(const MemoryEvent& event) {
        // Whatever lay here was released unseen, as with its context.
        const AllocationId before = holding(event.address);
        auto covered = live_.lower_bound(before == kNone ? event.address : allocations_[before].address);
        while (covered != live_.end() && covered->first < event.address + amountOf(event)) {
            allocations_[covered->second].end = event.start;
            covered = live_.erase(covered);
        }
        allocations_.push_back({event.start, whole_.end, event.kind == Kind::Allocation, false, event.address,
                                amountOf(event), event.detail, event.site});
        return live_[event.address] = static_cast<AllocationId>(allocations_.size() - 1);
    }

    void apply(const MemoryEvent& event, Allocation& allocation) {
        if (event.kind == Kind::Release) {
            allocation.end = event.start;
            allocation.endSeen = true;
            live_.erase(allocation.address);
        } else if (event.kind == Kind::Attach) {
            allocation.attachStates.push_back({event.start, event.detail, event.stream});
        } else if (event.kind == Kind::Prefetch) {
            ++allocation.prefetches;
        } else if (event.kind == Kind::Advice && std::ranges::count(allocation.advice, event.detail) == 0) {
            allocation.advice.push_back(event.detail);
        }
    }

    std::vector<Allocation>& allocations_;
    Span whole_;
    std::map<std::uint64_t, AllocationId> live_;
};

}  // namespace

AllocationList listAllocations(std::span<const MemoryEvent> events, Span whole) {
    AllocationList list;
    Replay replay(list.allocations, whole);
    list.ofEvent.reserve(events.size());
    for (const MemoryEvent& event : events) {
        list.ofEvent.push_back(replay.take(event));
    }
    return list;
}

}  // namespace slicescope
