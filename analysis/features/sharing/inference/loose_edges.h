#pragma once

#include "analysis/features/sharing/edges.h"
#include "analysis/features/sharing/turn_copies.h"

namespace slicescope::inference {

/// What shows who held the GPU besides the recorded stays and the kernels of processes without records: the
/// copies that take turns, and the kernels that their process's records miss. In order of time, and with
/// kNone for a kernel, since they are not judged by their durations.
std::vector<Edge> findLooseEdges(const Trace& trace, std::span<const GpuProcessId> gpuProcesses,
                                 std::span<const TurnCopy> copies, const Sharing& sharing);

}  // namespace slicescope::inference
