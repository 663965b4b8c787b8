#pragma once

#include "analysis/features/compare/comparison.h"

namespace slicescope::compare {

/// The steady frame whose latency and step are nearest to the medians, as it was recorded. Nothing if the
/// series has none.
std::optional<FramePicture> pictureTypicalFrame(const Analysis& analysis, const FrameSeries& series);

/// Gives a tone to each box whose figure differs by more than its noise, or that only one run has.
void colourChanges(FramePictures& pictures, std::span<const Difference> differences);

}  // namespace slicescope::compare
