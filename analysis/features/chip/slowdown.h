#pragma once

#include "analysis/features/chip/readings.h"

namespace slicescope {

/// How much longer a process's kernels were on the GPU in a condition than like kernels outside it.
struct Slowdown {
    Nanos cost = 0;
    /// What the compared kernels would have taken outside it.
    Nanos usual = 0;
    /// How many were compared.
    std::int64_t during = 0;
    std::int64_t outside = 0;
    /// The kernel that lost most: its name, its medians, and its slowest launch in the condition.
    StringId name = 0;
    Nanos medianDuring = 0;
    Nanos medianOutside = 0;
    Span worst;
    /// By LaunchId: the share of its time in the condition that a kernel lost.
    std::vector<double> shares;
};

/// Kernels are alike if they have one Launch. Those that touch `explained` are left out. Empty unless the
/// difference stands clear of the noise.
std::optional<Slowdown> measureSlowdown(const Trace& trace, const Sharing& sharing, GpuProcessId gpuProcess,
                                        Span range, const Condition& condition,
                                        const std::vector<SpanSet>& explained);

}  // namespace slicescope
