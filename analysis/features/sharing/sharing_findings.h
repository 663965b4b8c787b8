#pragma once

#include "analysis/table/finding.h"

namespace slicescope {

/// `time_slicing`, `untraced_gpuProcess` and `dla_context`.
std::vector<Finding> sharingFindings(const Scope& scope);

}  // namespace slicescope
