#pragma once

#include <vector>

#include "analysis/features/frames/loop_levels.h"

namespace slicescope::frames {

/// The launches of one iteration.
struct Iteration {
    Position from = 0;
    Position to = 0;
};

/// Cuts a level where the program's loop begins anew. An iteration that the trace has only part of is left
/// out.
std::vector<Iteration> cutIntoIterations(const LaunchSequence& sequence, const Level& level);

}  // namespace slicescope::frames
