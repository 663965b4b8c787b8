#pragma once

#include "analysis/features/sharing/sharing_types.h"

namespace slicescope {

/// A copy or memset that can run only while its process holds the GPU. Small ones go through the channel
/// of the process's kernels, whereas a copy engine works whoever holds the GPU.
struct TurnCopy {
    Nanos start = 0;
    Nanos end = 0;
    /// From when only the GPU can have kept it waiting.
    Nanos ready = 0;
    GpuProcessId gpuProcess = 0;
};

/// Those of one GPU's processes, but for the ones that follow a kernel of theirs at once, which tell nothing
/// new. Copies count only if the trace shows that their kind takes turns: it shares a channel with kernels
/// or is seen to wait, and it is not seen to run beside a rival. Needs the groups and the recorded stays.
std::vector<TurnCopy> findTurnCopies(const Trace& trace, std::span<const GpuProcessId> gpuProcesses,
                                     const Sharing& sharing);

/// Adds the time for which they waited to their processes' demand.
void addToDemand(std::span<const TurnCopy> copies, Sharing& sharing);

}  // namespace slicescope
