#pragma once

#include "analysis/features/compare/comparison.h"
#include "analysis/features/compare/comparison_gate.h"
#include "analysis/features/registry.h"

namespace slicescope {

struct ComparisonReport {
    /// Only `summary`, `pictures` and `tables` are set. The tables are `frames`, `chip`, `kernels`, `layers`,
    /// `ranges`, `calls`, `runs` and `problems`, and with a gate also `gate`. No row has a process or
    /// evidence.
    Report report;
    /// Passed if there is no gate.
    GateResult result = GateResult::Passed;
};

/// Sets each of `others` against the baselines. There must be at least one of each. With no metric to judge,
/// it judges what a user would feel. A limit makes it a gate.
ComparisonReport buildComparison(std::span<const compare::RunSummary> baselines,
                                 std::span<const compare::RunSummary> others,
                                 std::optional<compare::Metric> judged = std::nullopt,
                                 std::optional<double> limit = std::nullopt);

}  // namespace slicescope
