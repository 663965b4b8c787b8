#pragma once

#include "analysis/features/stalls/stalls.h"

namespace slicescope {

/// A process's kernels that exchange data with other GPUs, such as NCCL's, against its other kernels.
struct Communication {
    Nanos total = 0;
    /// When nothing but communication was running.
    Tally exposed;
    /// When nothing but other kernels were running.
    Nanos computingAlone = 0;
};

Communication measureCommunication(const Trace& trace, GpuProcessId id, Span range);

}  // namespace slicescope
