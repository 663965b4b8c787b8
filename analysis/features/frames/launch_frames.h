#pragma once

#include <vector>

#include "analysis/features/frames/draft.h"
#include "analysis/features/frames/lanes.h"
#include "analysis/features/frames/loop_levels.h"

namespace slicescope::frames {

/// A series for each loop that shows in a lane's launches, the main one first.
std::vector<DraftSeries> draftFromLaunches(const WorkList& list, const Lane& lane);

/// A frame begins at each launch of a kernel whose name contains `wanted`, and holds all that the lane issues
/// until the next. Empty if there is no such kernel.
std::vector<DraftSeries> draftFromKernel(const WorkList& list, const Lane& lane, const std::string& wanted);

/// The launches of one iteration.
struct Iteration {
    Position from = 0;
    Position to = 0;
};

/// Cuts a level where the program's loop begins anew. An iteration that the trace has only part of is left
/// out.
std::vector<Iteration> cutIntoIterations(const LaunchSequence& sequence, const Level& level);

}  // namespace slicescope::frames
