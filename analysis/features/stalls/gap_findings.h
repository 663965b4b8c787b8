#pragma once

#include "analysis/table/finding.h"

namespace slicescope {

/// Late wake-ups, a late host and slow launches, less what the other findings have been charged.
std::vector<Finding> gapFindings(const Scope& scope, std::span<const Finding> others);

}  // namespace slicescope
