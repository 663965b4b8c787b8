#pragma once

#include "analysis/features/frames/frame_report.h"
#include "analysis/features/sharing/sharing_report.h"
#include "analysis/features/stalls/stalls.h"

namespace slicescope {

/// These two are by GpuProcessId.
const std::vector<GpuProcessStalls>& stallsOf(const Analysis& analysis);
const std::vector<StallTotals>& stallTotalsOf(const Scope& scope);
/// From the start of its first steady part, on any GPU, to the end of its last, with its jobs on a DLA.
Span steadyPartOf(const Analysis& analysis, ProcessId process);

extern const TableSpec kGapsTable;
extern const TableSpec kGapListTable;
extern const TableSpec kHoldsTable;
extern const TableSpec kHoldListTable;
extern const TableSpec kPipelinesTable;
extern const TableSpec kStreamsTable;

/// Late wake-ups, a late host and slow launches.
std::vector<Finding> gapFindings(const Scope& scope, std::span<const Finding> earlier);
std::vector<Finding> communicationFindings(const Scope& scope, std::span<const Finding> earlier);
std::vector<Finding> streamFindings(const Scope& scope, std::span<const Finding> earlier);

/// Why the GPU waited, and how the streams worked together.
std::vector<std::string> describeStalls(const Scope& scope);
/// Which causes cannot be told for want of API calls; empty if every process has them.
std::string describeMissingCalls(const Scope& scope);

}  // namespace slicescope
