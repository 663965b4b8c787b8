#pragma once

#include "analysis/features/sharing/sharing_types.h"
#include "analysis/features/stalls/stall_types.h"

namespace slicescope {

/// As GpuProcessStalls::holds has them. Work whose launch was not recorded has none.
std::vector<Hold> findHolds(const Trace& trace, const Sharing& sharing, GpuProcessId gpuProcess);

/// Null unless the work is among the holds.
const Hold* listedHoldOf(std::span<const Hold> holds, WorkId work);

/// Of any work, given the one before it in its stream, or kNone.
Hold holdOf(const Trace& trace, const GpuProcess& gpuProcess, std::span<const Hold> holds, WorkId work,
            WorkId previous);

/// The work before this one in its stream, or kNone. It searches, so it is for single questions.
WorkId previousInStream(const Trace& trace, const GpuProcess& gpuProcess, WorkId work);

}  // namespace slicescope
