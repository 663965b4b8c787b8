#pragma once

#include "analysis/table/finding.h"

namespace slicescope {

/// `exposed_communication`.
std::vector<Finding> communicationFindings(const Scope& scope);

}  // namespace slicescope
