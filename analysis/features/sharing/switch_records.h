#pragma once

#include "analysis/features/sharing/sharing_types.h"

namespace slicescope {

struct RecordedStay : Stay {
    /// Both of its ends were recorded.
    bool whole = false;
    /// A kernel of the process was in flight, or next in its queue, when it ended.
    bool cut = false;
};

/// Its switches are not the hardware's, but what kernels saw of the GPU's clock.
inline bool isProbeTrace(const Trace& trace) {
    return trace.catalog().fact(facts::kSwitchSource) == SwitchSource::KernelClock;
}

/// Pairs up the switch records of one GPU's processes, in order of time. Sets `source`, `held` and
/// `unrecorded` for each process whose records account for its kernels, and leaves out the others.
std::vector<RecordedStay> readRecordedStays(const Trace& trace, std::span<const GpuProcessId> gpuProcesses,
                                            Sharing& sharing);

}  // namespace slicescope
