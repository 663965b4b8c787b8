#pragma once

#include "analysis/features/stalls/stall_types.h"

namespace slicescope {

struct Saving {
    HoldCause cause = HoldCause::None;
    Nanos time = 0;
};

/// Estimates how much sooner the range would have ended with each cause remedied, by playing the process's
/// calls and work again without it. The greatest saving comes first, and each later one is on top of those
/// before it, so that no time counts twice. Of a long range, evenly spread samples are played.
std::vector<Saving> estimateSavings(const Trace& trace, GpuProcessId gpuProcess, std::span<const Hold> holds,
                                    Span range, std::span<const HoldCause> causes);

}  // namespace slicescope
