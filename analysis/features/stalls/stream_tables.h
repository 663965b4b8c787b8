#pragma once

#include "analysis/table/scope.h"

namespace slicescope {

/// A row for each cause that held a process's kernels and copies, besides their own streams.
Table holdsTable(const Scope& scope);
/// A row for each kernel or copy that was held, by anything, the longest wait first.
Table holdListTable(const Scope& scope);
/// A row for each process that both copies and computes.
Table pipelinesTable(const Scope& scope);
Table streamsTable(const Scope& scope);

}  // namespace slicescope
