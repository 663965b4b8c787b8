#pragma once

#include "analysis/features/frames/draft.h"
#include "analysis/features/frames/lanes.h"

namespace slicescope::frames {

/// A series for each loop that shows in a lane's launches, the main one first.
std::vector<DraftSeries> draftFromLaunches(const WorkList& list, const Lane& lane);

/// A frame begins at each launch of a kernel whose name contains `wanted`, and holds all that the lane issues
/// until the next. Empty if there is no such kernel.
std::vector<DraftSeries> draftFromKernel(const WorkList& list, const Lane& lane, const std::string& wanted);

}  // namespace slicescope::frames
