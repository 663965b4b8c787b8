#pragma once

#include "analysis/features/memory/waste.h"
#include "analysis/model/trace.h"

namespace slicescope {

/// Up to this size, a copy takes hardly longer than an empty one.
inline constexpr std::int64_t kTinyCopyBytes = 16 << 10;

/// Only time in which none of the process's kernels ran counts, and no copy is in both parts.
struct CopyWaste {
    /// Runs of tiny copies that one copy could replace. The first of each run is free.
    Waste tiny;
    std::int64_t tinyRuns = 0;
    /// On an integrated GPU, copies between host and device that recur between kernels, unlike those that
    /// load a model.
    Waste recurring;
};

CopyWaste measureCopyWaste(const Trace& trace, GpuProcessId id, Span range);

}  // namespace slicescope
