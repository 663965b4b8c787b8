#pragma once

#include "analysis/report/finding.h"

namespace slicescope {

/// `time_slicing`, `untraced_tenant` and `dla_context`.
std::vector<Finding> sharingFindings(const Scope& scope);

}  // namespace slicescope
