#pragma once

#include "analysis/features/sharing/sharing_types.h"

namespace slicescope {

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
