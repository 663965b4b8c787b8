#include "analysis/render/html/html_report.h"

#include <fmt/format.h>

#include <set>

#include "analysis/render/charts/address_chart.h"
#include "analysis/render/charts/wait_matrix.h"
#include "analysis/render/html/html_chart.h"
#include "analysis/render/html/html_evidence.h"
#include "analysis/render/html/html_origin.h"
#include "analysis/render/html/html_table.h"
#include "analysis/render/html/page.h"
#include "analysis/table/format.h"
#include "collector/base/progress.h"

namespace slicescope {
namespace {

using namespace html;

// With the budgets of the pictures and of the other tables, these add up to under 2 MB. docs/guides/html.md
// has the sum.
constexpr std::size_t kKernelTableBytes = 120'000;
constexpr std::size_t kStayChartBytes = 50'000;
constexpr std::size_t kLatencyChartBytes = 50'000;
constexpr std::size_t kAddressChartBytes = 200'000;
constexpr std::size_t kGapBarBytes = 20'000;
constexpr std::size_t kLoneTableBytes = 1'800'000;

constexpr std::size_t kMostLatencyPoints = 400;

std::string subtitleOf(const Trace& trace, Span range) {
    const Span whole = trace.span();
    const Span shown = range.clippedTo(whole);
    const std::string origin = describeOrigin(trace);
    return shown == whole
               ? origin
               : fmt::format("Only from {} to {} of {}{}{}", formatDuration(shown.start - whole.start),
                             formatDuration(shown.end - whole.start), formatDuration(whole.length()),
                             origin.empty() ? "" : " · ", origin);
}

std::string tilesOf(const Report& report, Span range) {
    std::string tiles;
    const auto add = [&](std::string_view label, const std::string& value) {
        tiles += fmt::format("<div><dt>{}</dt><dd>{}</dd></div>", label, value);
    };
    if (!report.traceSpan.empty()) {
        add("Length", formatDuration(range.clippedTo(report.traceSpan).length()));
    }
    const Table* processes = report.table("processes");
    const EventCounts& counts = report.counts;
    for (const auto& [label, count] : std::initializer_list<std::pair<std::string_view, std::int64_t>>{
             {"Processes", processes != nullptr ? std::ssize(processes->rows) : 0},
             {"Kernels", counts.kernels},
             {"Copies", counts.copies},
             {"Memsets", counts.memsets},
             {"API calls", counts.calls},
             {"Samples", counts.samples},
             {"Inferences", counts.inferences},
             {"Layers", counts.layers}}) {
        if (count > 0) {
            add(label, formatCount(count));
        }
    }
    return tiles.empty() ? "" : "<dl class=\"tiles\">" + tiles + "</dl>\n";
}

/// Drops the charts of processes that none of these tables has, as after `--pid`.
std::vector<Chart> ofListedProcesses(std::vector<Chart> charts, const Report& report,
                                     std::initializer_list<std::string_view> tableNames) {
    std::set<ProcessId> listed;
    for (const std::string_view name : tableNames) {
        const Table* table = report.table(name);
        for (const Row& row : table != nullptr ? std::span(table->rows) : std::span<const Row>()) {
            listed.insert(row.process);
        }
    }
    std::erase_if(charts, [&](const Chart& chart) {
        return chart.series.empty() || !listed.contains(chart.series.front().process);
    });
    return charts;
}

/// With neither a slice nor a rival, a histogram of stays says nothing, and only its caption is kept.
std::vector<Chart> sliceCharts(const Analysis& analysis, Span range) {
    std::vector<Chart> charts = stayCharts(analysis, range);
    for (Chart& chart : charts) {
        if (!chart.mark && chart.series.size() == 1) {
            chart.series.clear();
        }
    }
    return charts;
}

std::vector<Chart> memoryCharts(const Analysis& analysis, Span range, const Report& report) {
    std::vector<Chart> charts = ofListedProcesses(addressCharts(analysis, range), report,
                                                  {"unified_memory", "migrations", "allocations"});
    if (charts.size() == 1) {
        charts.front().caption =
            "Where and when unified memory faulted or changed sides. Unused addresses are left out, and one "
            "mark stands for all events at its spot.";
    }
    return charts;
}

/// Two processes need no matrix, and one with very many columns cannot be read.
std::string matrixOf(const Timeline& timeline, const Table* waits) {
    constexpr std::size_t kMostColumns = 9;
    if (waits == nullptr || waits->rows.size() <= 2) {
        return {};
    }
    Table matrix = waitMatrix(timeline.analysis().trace, *waits);
    matrix.title = "Time lost, by waiter and rival";
    return matrix.columns.size() > kMostColumns
               ? ""
               : tableOf(matrix, {.timeline = &timeline, .whereAll = "--table waits lists all."});
}

}  // namespace

std::string htmlOf(const Analysis& analysis, Span range, const Report& report, std::string_view name) {
    reportProgress("Drawing");
    const Trace& trace = analysis.trace;
    const Evidence evidence(analysis, range, report);
    const Timeline& timeline = evidence.timeline();
    const auto tables = [&](std::initializer_list<std::string_view> names, std::string_view heading = {}) {
        std::string markup;
        for (const std::string_view tableName : names) {
            if (const Table* table = report.table(tableName)) {
                TableStyle style{.timeline = &timeline,
                                 .whereAll = "--table " + table->name + " lists more.",
                                 .hasTitle = table->title != heading};
                style.mostBytes = tableName == "kernels" ? kKernelTableBytes : style.mostBytes;
                markup += tableOf(*table, style);
            }
        }
        return markup;
    };
    const Table* gaps = report.table("gaps");

    Page page(name, subtitleOf(trace, range));
    page.addLead(tilesOf(report, range) + evidence.headlines() + warningsOf(report) +
                 answerOf(report.answer));
    page.addSection("findings", "Findings", evidence.findings());
    page.addSection("timeline", "Timeline", evidence.overview());
    page.addSection(
        "slices", "Time slices",
        chartsOf(timeline, sliceCharts(analysis, range), kStayChartBytes) + tables({"gpus", "processes"}));
    const std::string matrix = matrixOf(timeline, report.table("waits"));
    page.addSection("waits", "Who waited for whom",
                    matrix + tables({"waits", "blame"}, matrix.empty() ? "Who waited for whom" : ""));
    page.addSection("gaps", "Gaps",
                    (gaps != nullptr ? barsOf(timeline, gapBars(trace, *gaps), kGapBarBytes) : "") +
                        tables({"gaps"}, "Gaps"));
    page.addSection("streams", "Streams", tables({"streams", "holds", "pipelines"}, "Streams"));
    page.addSection("kernels", "Kernels", tables({"kernels"}, "Kernels"));
    page.addSection("memory", "Memory",
                    chartsOf(timeline, memoryCharts(analysis, range, report), kAddressChartBytes) +
                        tables({"unified_memory", "migrations", "allocations", "copies"}));
    page.addSection(
        "frames", "Frames",
        chartsOf(timeline,
                 ofListedProcesses(latencyCharts(analysis, range, kMostLatencyPoints), report, {"frames"}),
                 kLatencyChartBytes) +
            tables({"frames", "deadline_misses"}, "Frames"));
    page.addSection("chip", "The chip", tables({"inferences", "layers", "dla_jobs", "energy", "counters"}));
    page.addSection("trace", "The trace", originOf(trace, report));
    return page.finish();
}

std::string htmlOf(const Analysis& analysis, Span range, const Report& report, const Table& table,
                   std::string_view name) {
    const Timeline timeline(analysis, SpanSet());
    Page page(name, subtitleOf(analysis.trace, range));
    page.addLead(warningsOf(report, false));
    page.addSection("table", table.title,
                    table.rows.empty() ? note(table.whyEmpty.empty() ? "It has no rows." : table.whyEmpty)
                                       : tableOf(table, {.timeline = &timeline,
                                                         .mostBytes = kLoneTableBytes,
                                                         .rowsAtFirst = table.rows.size(),
                                                         .whereAll = "--format json has all.",
                                                         .hasTitle = false}));
    return page.finish();
}

}  // namespace slicescope
