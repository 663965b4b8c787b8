#pragma once

#include "analysis/table/finding.h"

namespace slicescope {

/// `um_ping_pong`, `um_faults`, `global_attach`, `tiny_copies` and `needless_copies`.
std::vector<Finding> memoryFindings(const Scope& scope);

}  // namespace slicescope
