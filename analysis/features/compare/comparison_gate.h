#pragma once

#include "analysis/features/compare/comparison.h"

namespace slicescope {

struct Gate {
    /// With none, it judges what a user would feel.
    std::optional<compare::Metric> metric;
    /// How much worse it may get, as a part of the base.
    double limit = 0;
};

/// `Undecided` fails too: the runs cannot show whether there is a regression.
enum class GateResult { Passed, Regressed, Undecided };

/// A reason to doubt a comparison.
struct Doubt {
    std::string kind;
    std::string message;
};

/// Unequal conditions, lost records, and incomplete traces.
std::vector<Doubt> doubtsAbout(std::span<const compare::RunSummary> baselines,
                               std::span<const compare::RunSummary> others);

struct GateVerdict {
    GateResult result = GateResult::Passed;
    std::string message;
};

/// `comparisons` go with `others`. Adds what keeps it from deciding to `doubts`, any of which fails it.
GateVerdict applyGate(const Gate& gate, std::span<const compare::RunSummary> baselines,
                      std::span<const compare::RunSummary> others,
                      std::span<const compare::Comparison> comparisons, std::vector<Doubt>& doubts);

}  // namespace slicescope
