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

/// Sets the time slice of one GPU, and of each of its processes, from recorded stays that were cut
/// at the end of their first grant.
void measureTimeSlice(const Trace& trace, GpuId gpu, std::span<const RecordedStay> stays, Sharing& sharing);

}  // namespace slicescope
