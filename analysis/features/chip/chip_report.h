#pragma once

#include "analysis/features/frames/frames.h"
#include "analysis/table/feature.h"

namespace slicescope {

extern const TableSpec kInferencesTable;
extern const TableSpec kDlaJobsTable;
extern const TableSpec kEnergyTable;
extern const TableSpec kCountersTable;

std::vector<Finding> chipFindings(const Scope& scope, std::span<const Finding> earlier);

/// Paragraphs on inferences, layers, DLA jobs, counters and energy. None if the range has none of these.
std::vector<std::string> describeChip(const Scope& scope);
/// Such as `VDD_IN` or `the sum of CPU, GPU and SOC`. There must be a total.
std::string describeTotal(const Scope& scope);
/// A sentence after a space, if the recording kept the GPU powered when it might have been off. Else empty.
std::string describeWakefulness(const Scope& scope);
/// Names a run in a log, which has no pid: `times.json`, or `run 2 of times.json`. Takes kNone too.
std::string runLabel(const Trace& trace, ProcessId process);

/// All that the rails drew from a series' first frame to its last, divided by its frames.
std::optional<double> joulesPerFrame(const Trace& trace, std::span<const Frame> frames);

}  // namespace slicescope
