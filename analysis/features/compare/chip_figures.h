#pragma once

#include "analysis/features/compare/run_summary.h"

namespace slicescope::compare {

/// Loads, clocks, power and energy within the range.
std::vector<Figure> chipFigures(const Trace& trace, Span range);

/// The whole board's, in microjoules, from one frame's start to the next. Unset with too few samples.
std::optional<Estimate> energyPerFrame(const Trace& trace, std::span<const Span> frames);

}  // namespace slicescope::compare
