#pragma once

#include "analysis/table/feature.h"

namespace slicescope {

/// For each process whose use of a GPU's memory climbs frame after frame.
std::vector<Finding> findMemoryGrowth(const Scope& scope, std::span<const Finding> earlier);

}  // namespace slicescope
