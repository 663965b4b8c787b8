#pragma once

#include "analysis/features/sharing/sharing_types.h"

namespace slicescope {

/// All launches of one kernel by one process. Durations are end minus start, as other tools give them.
struct KernelTotal {
    GpuProcessId gpuProcess = 0;
    StringId name = 0;
    std::int64_t count = 0;
    std::int64_t preempted = 0;
    Nanos total = 0;
    Nanos onGpu = 0;
    Nanos p50 = 0;
    Nanos p99 = 0;
    Span longest;
};

/// For the kernels that start in the range, the largest total first.
std::vector<KernelTotal> totalKernels(const Trace& trace, const Sharing& sharing, Span range);

/// All launches of one kernel with one shape by one process, in or outside graphs.
struct ShapeTotal {
    GpuProcessId gpuProcess = 0;
    Launch launch;
    std::int64_t count = 0;
    Nanos onGpu = 0;
    Span example;
};

/// For the kernels that start in the range, the most on-GPU time first.
std::vector<ShapeTotal> totalShapes(const Trace& trace, const Sharing& sharing, Span range);

}  // namespace slicescope
