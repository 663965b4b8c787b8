#pragma once

#include "analysis/table/finding.h"

namespace slicescope {

/// The default stream, pageable copies, implicit syncs and blocked queues.
std::vector<Finding> streamFindings(const Scope& scope);

}  // namespace slicescope
