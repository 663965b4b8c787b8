#pragma once

#include "analysis/features/memory/memory_types.h"
#include "analysis/model/trace.h"

namespace slicescope {

/// Follows each of `memory.allocations` between CPU and GPU. Fills in the hand-overs, the calls and the
/// counts of launches, but no times. `ofEvent` is that of the process's AllocationList.
void followHandOvers(const Trace& trace, ProcessId process, std::span<const AllocationId> ofEvent,
                     ProcessMemory& memory);

}  // namespace slicescope
