#include "analysis/features/sharing/sharing.h"
#include "analysis/features/sharing/sharing_report.h"
#include "analysis/table/format.h"
#include "collector/base/error.h"

namespace slicescope {
namespace {

Sharing computeSharing(const Analysis& analysis) {
    Sharing sharing = analyseSharing(analysis.trace, analysis.options.slice);
    for (GpuSharing& gpu : sharing.gpus) {
        if (!gpu.timeSlice.known() && !analysis.options.whyNoSlice.empty()) {
            gpu.timeSlice.reason = analysis.options.whyNoSlice;
        }
    }
    return sharing;
}

void checkSlice(const Analysis& analysis) {
    constexpr Span kUsableSlices{100'000, 10'000'000'000};
    if (const std::optional<Nanos> slice = analysis.options.slice; slice && !kUsableSlices.contains(*slice)) {
        throw Error("--slice " + formatDuration(*slice) +
                    " is no GPU's time slice. Give one from 100us to under 10s.");
    }
}

std::vector<Problem> findMissingSwitches(const Scope& scope) {
    std::vector<Problem> problems;
    for (GpuProcessId id = 0; const GpuProcessSharing& own : sharingOf(scope).gpuProcesses) {
        if (own.kernelsOutsideRecords > 0) {
            problems.push_back({"missing_switches", own.kernelsOutsideRecords,
                                "Kernels of " + scope.labelOf(id) + " start outside its recorded stays, so " +
                                    (own.source == Source::Measured ? "their time on the GPU is inferred."
                                                                    : "its stays were inferred instead.")});
        }
        ++id;
    }
    return problems;
}

std::vector<Chart> stayChartsOfTab(const Analysis& analysis, Span range, const Report& /*report*/) {
    return stayCharts(analysis, range);
}

/// With neither a slice nor a rival, a histogram of stays says nothing, and only its caption is kept.
std::vector<Chart> stayChartsOfPage(const Analysis& analysis, Span range, const Report& /*report*/) {
    std::vector<Chart> charts = stayCharts(analysis, range);
    for (Chart& chart : charts) {
        if (!chart.mark && chart.series.size() == 1) {
            chart.series.clear();
        }
    }
    return charts;
}

Table matrixOfTab(const Trace& trace, const Report& report) {
    return waitMatrix(trace, *report.table(kWaitsTable.name));
}

/// Two processes need no matrix, and one with very many columns cannot be read.
Table matrixOfPage(const Trace& trace, const Report& report) {
    constexpr std::size_t kMostColumns = 9;
    const Table* waits = report.table(kWaitsTable.name);
    Table matrix = waits != nullptr && waits->rows.size() > 2 ? waitMatrix(trace, *waits) : Table();
    matrix.title = "Time lost, by waiter and rival";
    return matrix.columns.size() > kMostColumns ? Table() : matrix;
}

}  // namespace

const Sharing& sharingOf(const Analysis& analysis) { return analysis.once(computeSharing); }

const std::vector<Usage>& usageOf(const Scope& scope) {
    return scope.once(
        +[](const Scope& part) { return measureUsage(part.trace, sharingOf(part), part.range); });
}

template <>
Feature featureOf<FeatureId::Sharing>() {
    return {
        .tables = {&kGpusTable, &kProcessesTable, &kWaitsTable, &kBlameTable},
        .finders = {{10, {"time_slicing", "untraced_tenant", "dla_context"}, sharingFindings}},
        .summaries = {{10, describeSharing}, {40, describeLackOfKernels}},
        .sections =
            {{10,
              "slices",
              "Time slices",
              {&kGpusTable, &kProcessesTable},
              {.charts = stayChartsOfPage},
              50'000},
             {20, "waits", "Who waited for whom", {&kWaitsTable, &kBlameTable}, {.matrix = matrixOfPage}}},
        .tabs = {{.rank = 50,
                  .title = "&Sharing",
                  .panes = {{&kBlameTable, "Behind which kernels"}},
                  .figures = {.charts = stayChartsOfTab, .matrix = matrixOfTab},
                  .chartsName = "stays",
                  .figureWidth = 50,
                  .hasCaptionAbove = true}},
        .problems = findMissingSwitches,
        .checkOptions = checkSlice};
}

}  // namespace slicescope
