#pragma once

#include <functional>

#include "analysis/features/sharing/sharing_types.h"

namespace slicescope {

/// Time in which a process had work for the GPU and a rival kept it off.
struct Loss {
    Span span;
    /// kNone for a process that is not in the trace.
    GpuProcessId rival = kNone;
    /// A kernel was switched out; otherwise a launch or a copy waited to start.
    bool inKernel = false;
};

/// Visits a process's losses within the range, in order of time. A switch is charged to the rival
/// whose stay it leads to, or else comes from.
void forEachLoss(const Trace& trace, const Sharing& sharing, GpuProcessId victim, Span range,
                 const std::function<void(const Loss&)>& visit);

/// All of a process's losses, to whichever rival.
SpanSet lostTimeOf(const Trace& trace, const Sharing& sharing, GpuProcessId victim);

/// What one kernel of a rival cost a process.
struct Blame {
    GpuProcessId victim = 0;
    /// kNone for a process that is not in the trace.
    GpuProcessId rival = kNone;
    /// The kernel's name. kNone for the time in which none of the rival's is known to have run: the
    /// switches, and the pauses between its kernels.
    StringId kernel = kNone;
    Nanos lost = 0;
    Span longest;
};

/// Splits every loss within the range by the rival's kernels. The costliest comes first.
std::vector<Blame> blameKernels(const Trace& trace, const Sharing& sharing, Span range);

}  // namespace slicescope
