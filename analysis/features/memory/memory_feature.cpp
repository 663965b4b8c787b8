#include "analysis/features/memory/managed_memory.h"
#include "analysis/features/memory/memory_report.h"

namespace slicescope {
namespace {

std::vector<std::string> describeMemory(const Scope& scope) { return {describeUnifiedMemory(scope)}; }

/// With nothing to draw, the tables say why, and can use the room.
std::vector<Chart> addressesOfTab(const Analysis& analysis, Span range, const Report& /*report*/) {
    const std::vector<Chart> charts = addressCharts(analysis, range);
    return std::ranges::all_of(charts, [](const Chart& chart) { return chart.series.empty(); })
               ? std::vector<Chart>()
               : charts;
}

std::vector<Chart> addressesOfPage(const Analysis& analysis, Span range, const Report& report) {
    std::vector<Chart> charts =
        ofListedProcesses(addressCharts(analysis, range), report,
                          {&kUnifiedMemoryTable, &kMigrationsTable, &kAllocationsTable});
    if (charts.size() == 1) {
        charts.front().caption =
            "Where and when unified memory faulted or changed sides. Unused addresses are left out, and one "
            "mark stands for all events at its spot.";
    }
    return charts;
}

}  // namespace

const std::vector<ProcessMemory>& memoryOf(const Analysis& analysis) {
    return analysis.once(
        +[](const Analysis& whole) { return analyseMemory(whole.trace, whole.options.coherencyCost); });
}

template <>
Feature featureOf<FeatureId::Memory>() {
    return {.tables = {&kCopiesTable, &kUnifiedMemoryTable, &kMigrationsTable, &kAllocationsTable,
                       &kHandOversTable},
            .finders = {{20,
                         {"um_ping_pong", "um_faults", "global_attach", "tiny_copies", "needless_copies"},
                         memoryFindings}},
            .summaries = {{50, describeMemory}},
            .sections = {{60,
                          "memory",
                          "Memory",
                          {&kUnifiedMemoryTable, &kMigrationsTable, &kAllocationsTable, &kCopiesTable},
                          {.charts = addressesOfPage},
                          200'000}},
            .tabs = {{70, "&Memory", {{&kCopiesTable, "Copies"}}},
                     {.rank = 72,
                      .title = "&Memory",
                      .panes = {{&kMigrationsTable, "Migrations"},
                                {&kUnifiedMemoryTable, "Unified"},
                                {&kAllocationsTable, "Allocations"},
                                {&kHandOversTable, "Hand-overs"}},
                      .figures = {.charts = addressesOfTab},
                      .chartsName = "addresses"}}};
}

}  // namespace slicescope
