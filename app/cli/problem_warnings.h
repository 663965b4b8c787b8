#pragma once

#include <span>

#include "analysis/io/export/progress_line.h"
#include "analysis/table/format.h"
#include "app/cli/tell.h"

namespace slicescope {

/// On standard error, for the formats that do not show what a trace lacks.
inline void warnOfProblems(bool isComplete, std::span<const Problem> problems) {
    ProgressLine::withdraw();
    if (!isComplete) {
        tell("warning: The trace is incomplete, so its figures may be too low.");
    }
    for (const Problem& problem : problems) {
        tell("warning: " + describeProblem(problem) + " [" + problem.kind + "]");
    }
}

}  // namespace slicescope
