#include "analysis/features/memory/allocations.h"

#include "collector/events/live_allocations.h"

namespace slicescope {
namespace {

void applyTo(Allocation& allocation, const MemoryEvent& event) {
    using Kind = MemoryEvent::Kind;
    if (event.kind == Kind::Release) {
        allocation.endSeen = true;
    } else if (event.kind == Kind::Attach) {
        allocation.attachStates.push_back({event.start, event.detail, event.stream});
    } else if (event.kind == Kind::Prefetch) {
        ++allocation.prefetches;
    } else if (event.kind == Kind::Advice && std::ranges::count(allocation.advice, event.detail) == 0) {
        allocation.advice.push_back(event.detail);
    }
}

}  // namespace

AllocationList listAllocations(std::span<const MemoryEvent> events, Span whole) {
    AllocationList list;
    LiveAllocations<AllocationId> live;
    list.ofEvent.reserve(events.size());
    for (MemoryEvent event : events) {
        event.amount = amountOf(event);
        const auto effect = live.follow(event);
        if (effect.isNew) {
            effect.entry->note = static_cast<AllocationId>(list.allocations.size());
            list.allocations.push_back({event.start, whole.end, event.kind == MemoryEvent::Kind::Allocation,
                                        false, event.address, event.amount, event.detail, event.site});
        }
        AllocationId id = kNone;
        for (const auto& ended : effect.ended) {
            id = ended.note;
            list.allocations[id].end = event.start;
        }
        id = effect.entry != nullptr ? effect.entry->note : id;
        if (id != kNone) {
            applyTo(list.allocations[id], event);
        }
        list.ofEvent.push_back(id);
    }
    return list;
}

}  // namespace slicescope
