#pragma once

#include <cstdio>
#include <span>
#include <string>

#include "analysis/io/export/progress_line.h"
#include "analysis/model/names.h"
#include "analysis/table/format.h"

namespace slicescope {

/// One line on standard error.
inline void tell(const std::string& line) {
    std::fprintf(stderr, "slicescope: %s\n", printable(line).c_str());
}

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
