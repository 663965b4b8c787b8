#pragma once

#include "analysis/features/registry.h"

// Each problem as its kind and its count, such as `truncated 1`.
namespace slicescope::test {

inline std::vector<std::string> problemsOf(const std::vector<Problem>& problems) {
    std::vector<std::string> texts;
    texts.reserve(problems.size());
    for (const Problem& problem : problems) {
        texts.push_back(problem.kind + " " + std::to_string(problem.count));
    }
    return texts;
}

inline std::vector<std::string> problemsOf(const Trace& trace) {
    return problemsOf(trace.catalog().problems());
}

inline std::vector<std::string> problemsOf(const Report& report) { return problemsOf(report.problems); }

}  // namespace slicescope::test
