#pragma once

#include "analysis/features/ranges/range_totals.h"
#include "analysis/table/feature.h"

namespace slicescope {

/// By ProcessId.
const std::vector<RangeTotals>& rangeTotalsOf(const Scope& scope);

/// Says which of the graphs' kernels could not be traced back to their capture. Empty if all could.
std::string noteOnGraphs(const Scope& scope);

/// Of one function of CUDA's, in one process.
struct CallTotal {
    FunctionId function = 0;
    std::int64_t count = 0;
    Nanos total = 0;
    Span longest;
};

/// For the calls that start in the span. The first FunctionId of each name has them all.
std::vector<CallTotal> totalCalls(const Trace& trace, ProcessId process, Span span);

extern const TableSpec kRangesTable;
extern const TableSpec kRangeTreeTable;
extern const TableSpec kOperatorsTable;
extern const TableSpec kCallsTable;

}  // namespace slicescope
