#pragma once

#include "analysis/table/scope.h"

namespace slicescope {

/// What cost each process at least 2% of its steady part, the costliest first.
Table findingsTable(const Scope& scope);

/// Takes an id: `um_faults` becomes `Unified-memory faults`.
std::string findingTitle(std::string id);

}  // namespace slicescope
