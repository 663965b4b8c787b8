#pragma once

#include "analysis/table/feature.h"

// All features together, and the reports that they make.
namespace slicescope {

const std::vector<Feature>& allFeatures();

/// Such as all tabs, in the order of their ranks.
template <class Part>
std::vector<const Part*> allParts(std::vector<Part> Feature::*list) {
    std::vector<const Part*> parts;
    for (const Feature& feature : allFeatures()) {
        for (const Part& part : feature.*list) {
            parts.push_back(&part);
        }
    }
    std::ranges::stable_sort(parts, {}, &Part::rank);
    return parts;
}

/// Every table there is, in the order of a report.
std::vector<const TableSpec*> allTables();
std::vector<std::string> allTableNames();
/// Those of a report that nobody narrowed.
std::vector<std::string> usualTableNames();

/// Throws Error for an absurd slice, or a frame or a process that the trace does not have.
Analysis analyse(Trace trace, AnalysisOptions options = {});
Analysis analyse(std::shared_ptr<const Trace> trace, AnalysisOptions options);

Table buildTable(const Scope& scope, const TableSpec& spec);

/// Naming processes narrows the counts and the rows to them. Their figures stay the same. A report of a
/// single table has no summary.
Report buildReport(const Analysis& analysis, Span range = kAllTime,
                   const std::vector<std::string>& tableNames = usualTableNames(),
                   std::span<const ProcessId> processes = {});

}  // namespace slicescope
