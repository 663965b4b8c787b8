#pragma once

#include "analysis/io/load/placement.h"

namespace slicescope {

/// Makes one trace of several. Where their facts about the whole differ, the first part's hold.
Trace merge(std::vector<Part> parts);

}  // namespace slicescope
