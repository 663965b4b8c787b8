#pragma once

#include "analysis/features/frames/frames.h"
#include "analysis/table/analysis.h"

namespace slicescope::frames {

/// Corrects what the frames' starts say of a series' pace by what its thread did between them, where the
/// trace has that.
void weighPauses(const Analysis& analysis, FrameSeries& series);

}  // namespace slicescope::frames
