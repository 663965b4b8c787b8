#pragma once

#include "analysis/features/compare/run_summary.h"

namespace slicescope::compare {

/// For each process of the base, the same program in the other run, or null. Names decide. Among
/// namesakes, the command line does, then the kernels that they launch, then the order of their pids.
/// The only process of each run matches whatever its name.
std::vector<const ProcessSummary*> matchProcesses(const RunSummary& base, const RunSummary& other);

/// The other's figures, with each launch pattern that the base lacks named as one that the other lacks.
std::vector<Figure> figuresNamedAsIn(const ProcessSummary& base, const ProcessSummary& other);

}  // namespace slicescope::compare
