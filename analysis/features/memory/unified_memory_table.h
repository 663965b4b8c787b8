#pragma once

#include "analysis/table/scope.h"

namespace slicescope {

/// One row for each process and GPU: measured by CUPTI's counters, or estimated by the fallback.
Table unifiedMemoryTable(const Scope& scope);

/// Whether it has managed memory in the range, but none of CUPTI's counters.
bool isMemoryEstimated(const Scope& scope, ProcessId process);

}  // namespace slicescope
