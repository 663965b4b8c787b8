#pragma once

#include "analysis/table/analysis.h"
#include "analysis/table/table.h"

namespace slicescope {

struct EventCounts {
    std::int64_t kernels = 0;
    std::int64_t copies = 0;
    std::int64_t memsets = 0;
    std::int64_t calls = 0;
    /// Instants at which any counter was read.
    std::int64_t samples = 0;
    std::int64_t inferences = 0;
    /// They have no times, so every range holds all.
    std::int64_t layers = 0;
};

/// All that is said about a range of a trace, ready for any writer or the window.
struct Report {
    /// The whole trace's; times shown to people count from its start.
    Span traceSpan;
    bool complete = false;
    EventCounts counts;
    /// Safe to print.
    std::vector<Problem> problems;
    /// Paragraphs of plain sentences.
    std::vector<std::string> answer;
    std::vector<Table> tables;

    /// Null if the report has none of that name.
    const Table* table(std::string_view name) const;
    Table problemsTable() const;
};

/// Every table there is, in the order of a report.
std::vector<std::string> allTableNames();
/// Those of a report that nobody narrowed: all but the listings of single events.
std::vector<std::string> usualTableNames();

/// Naming processes narrows the counts and the rows to them. Their figures stay the same.
Report buildReport(const Analysis& analysis, Span range = kAllTime,
                   const std::vector<std::string>& tableNames = usualTableNames(),
                   std::span<const ProcessId> processes = {});

}  // namespace slicescope
