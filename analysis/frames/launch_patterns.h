#pragma once

#include "analysis/frames/work.h"

namespace slicescope::frames {

/// Frames from what repeats in the launches of each thread into each stream. `taken` marks, by
/// id, the work that already belongs to a frame. What else went into the same streams is left alone, as
/// the warm-up of those frames.
std::vector<DraftSeries> draftFromLaunches(const WorkList& list, const std::vector<bool>& taken);

/// A frame begins at each launch of a kernel whose name contains `wanted`, and holds all that is issued
/// to its stream until the next. Empty if there is no such kernel.
std::vector<DraftSeries> draftFromKernel(const WorkList& list, const std::string& wanted);

}  // namespace slicescope::frames
