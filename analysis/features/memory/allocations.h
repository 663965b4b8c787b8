#pragma once

#include "analysis/features/memory/memory_types.h"

namespace slicescope {

/// Sizes from a file are cut to a TiB, so that those of a damaged one do not overflow a sum.
inline constexpr std::int64_t kMostBytes = std::int64_t{1} << 40;

inline std::int64_t amountOf(const MemoryEvent& event) {
    return std::clamp<std::int64_t>(event.amount, 0, kMostBytes);
}

struct AllocationList {
    /// Without their counts of launches.
    std::vector<Allocation> allocations;
    /// For each event, the allocation that held its address at its time, or kNone.
    std::vector<AllocationId> ofEvent;
};

/// Replays one process's memory events. `whole` is the trace's span.
AllocationList listAllocations(std::span<const MemoryEvent> events, Span whole);

}  // namespace slicescope
