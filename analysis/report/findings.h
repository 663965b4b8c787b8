#pragma once

#include "analysis/report/scope.h"

namespace slicescope {

/// What cost each process at least 2% of its steady part, the costliest first.
Table findingsTable(const Scope& scope);

}  // namespace slicescope
