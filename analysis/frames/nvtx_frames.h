#pragma once

#include "analysis/frames/work.h"

namespace slicescope::frames {

/// Frames from the outermost NVTX ranges that repeat or, if `wanted` is not empty, from the ranges of
/// that name at any depth. Ranges of one name that drive different streams or models become separate series.
std::vector<DraftSeries> draftFromNvtx(const WorkList& list, const std::string& wanted);

}  // namespace slicescope::frames
