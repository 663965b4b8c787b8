#pragma once

#include <map>

#include "analysis/features/sharing/sharing_types.h"
#include "analysis/model/trace.h"

namespace slicescope {

/// What a process lost to one rival.
struct Wait {
    Nanos inKernels = 0;
    /// While launches or copies were ready and had not started.
    Nanos queued = 0;
    Span longest;

    Nanos total() const { return inKernels + queued; }
};

/// A process's use of its GPU within a range. Times are clipped to the range; counts are of the
/// kernels that start in it.
struct Usage {
    std::int64_t kernels = 0;
    std::int64_t concurrent = 0;
    std::int64_t interleaved = 0;
    std::int64_t preempted = 0;
    /// The union of its kernels' spans.
    Nanos wall = 0;
    /// The part of `wall` within its stays.
    Nanos onGpu = 0;
    /// Its stays, with or without a kernel running, and the part of them that is guessed.
    Nanos held = 0;
    Nanos guessed = 0;
    /// The part of `held` that no switch record shows.
    Nanos inferred = 0;
    /// About how much of `onGpu` an unrecorded rival may as well have had.
    Nanos unproven = 0;
    /// By rival; kNone is a process that is not in the trace.
    std::map<GpuProcessId, Wait> waitedFor;

    /// To all rivals.
    Nanos lost() const;
    /// So much is guessed that the times deserve a warning.
    bool isRough() const { return guessed > held / 20; }
    /// So much is unproven that `onGpu` may be a tenth too high, and is not to be shown.
    bool isWithheld() const {
        return static_cast<double>(unproven) > kMostUnproven * static_cast<double>(onGpu);
    }
};

/// By GpuProcessId.
std::vector<Usage> measureUsage(const Trace& trace, const Sharing& sharing, Span range);

/// Usage::waitedFor alone.
std::map<GpuProcessId, Wait> measureWaits(const Trace& trace, const Sharing& sharing, GpuProcessId gpuProcess,
                                          Span range);

/// For how much of the range any kernel was in flight on the GPU.
Nanos busyTime(const Trace& trace, GpuId gpu, Span range);

/// When the process is known to have been recorded: from its first call or GPU work to its last, less its
/// pauses. At other times it may have used the GPU unseen.
SpanSet recordedTimeOf(const Trace& trace, ProcessId process);

}  // namespace slicescope
