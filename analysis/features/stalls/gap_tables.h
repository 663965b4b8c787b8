#pragma once

#include "analysis/table/scope.h"

namespace slicescope {

/// A row for each cause of each process's idle time on each GPU.
Table gapsTable(const Scope& scope);
/// A row for each gap, the longest first.
Table gapListTable(const Scope& scope);

/// Which causes cannot be told for want of API calls; empty if every process has them.
std::string describeMissingCalls(const Scope& scope);

}  // namespace slicescope
