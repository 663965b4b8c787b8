#pragma once

#include "analysis/table/finding.h"

namespace slicescope {

/// `dla_queueing`, and GPU work that slows with the chip's state: `clock_drop`, `dla_contention` and
/// `bandwidth_contention`.
std::vector<Finding> chipFindings(const Scope& scope);

}  // namespace slicescope
