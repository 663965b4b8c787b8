#pragma once

#include "analysis/features/memory/memory_types.h"
#include "analysis/table/feature.h"

namespace slicescope {

/// By ProcessId.
const std::vector<ProcessMemory>& memoryOf(const Analysis& analysis);

extern const TableSpec kCopiesTable;
extern const TableSpec kUnifiedMemoryTable;
extern const TableSpec kMigrationsTable;
extern const TableSpec kAllocationsTable;
extern const TableSpec kHandOversTable;

std::vector<Finding> memoryFindings(const Scope& scope, std::span<const Finding> earlier);

/// What unified memory cost each process. Empty if none used any.
std::string describeUnifiedMemory(const Scope& scope);
/// Whether it has managed memory in the range, but none of CUPTI's counters.
bool isMemoryEstimated(const Scope& scope, ProcessId process);

/// For each process with unified memory, where and when it faulted, migrated or changed sides. Of many
/// events at one spot of the chart, the first stands for all.
std::vector<Chart> addressCharts(const Analysis& analysis, Span range);

}  // namespace slicescope
