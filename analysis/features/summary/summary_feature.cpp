#include <fmt/format.h>

#include "analysis/features/findings/costs.h"
#include "analysis/features/findings/findings.h"
#include "analysis/features/sharing/switch_records.h"
#include "analysis/features/stalls/stall_names.h"
#include "analysis/features/what_if/prediction.h"
#include "analysis/model/statistics.h"
#include "analysis/table/format.h"

namespace slicescope {
namespace {

using namespace columns;

std::vector<ColumnSpec> timeColumns() {
    return {{{"cause"}, "kernels, or a cause from the table gaps", NeverNull},
            {{"share", "", Fraction}, "Its share of the steady part", NeverNull}};
}

/// How one process's steady part divides, with pauses left out.
struct Division {
    Nanos kernels = 0;
    std::array<Nanos, kGapCauses> gaps{};
    Nanos whole = 0;

    Nanos& of(GapCause cause) { return gaps.at(static_cast<std::size_t>(cause)); }
};

Division divisionOf(const Scope& scope, GpuProcessId id) {
    Division division{0, stallTotalsOf(scope)[id].steadyGaps, recordedTimeOf(scope, id)};
    for (const auto& [rival, wait] : steadyWaitsOf(scope)[id]) {
        division.of(rival == kNone ? GapCause::UntracedRival : GapCause::Rival) += wait.inKernels;
    }
    const Nanos waiting = std::reduce(division.gaps.begin(), division.gaps.end());
    division.whole = std::max(division.whole, waiting);
    division.kernels = division.whole - waiting;
    return division;
}

std::shared_ptr<const Table> timeList(const Division& division) {
    auto list = std::make_shared<Table>();
    list->columns = columnsOf(timeColumns());
    for (std::size_t cause = 0; cause < kGapCauses; ++cause) {
        if (const Nanos time = division.gaps.at(cause); time > 0) {
            list->rows.push_back(
                {{std::string(nameOf(static_cast<GapCause>(cause)).id), fractionOf(time, division.whole)}});
        }
    }
    std::ranges::stable_sort(list->rows, std::greater(),
                             [](const Row& row) { return std::get<double>(row.cells[1]); });
    list->rows.insert(list->rows.begin(), {{"kernels", fractionOf(division.kernels, division.whole)}});
    return list;
}

/// The one thing to change.
struct Step {
    Cell finding;
    std::string words;
    Cell measure;
    Cell now;
    Cell then;
};

Step stepFor(const Scope& scope, const Finding& finding, GpuProcessId id) {
    const Cause& cause = causeOf(finding.id);
    const std::string words =
        fmt::format("{}: {}", cause.title, finding.briefRemedy.empty() ? cause.remedy : finding.briefRemedy);
    if (const auto& frames = finding.frames; frames && frames->fixed < scaled(frames->now, 1 - kLeastCost)) {
        return {finding.id, words, frames->isLatency ? "latency" : "period", frames->now, frames->fixed};
    }
    if (const Nanos run = recordedTimeOf(scope, id);
        !finding.frames && finding.cost > 0 && finding.cost < run) {
        return {finding.id, words, "run", run, run - finding.cost};
    }
    return {finding.id, words};
}

/// With no finding, a loop that runs flat out still gains from a quicker kernel.
Step stepWithNoFinding(const Scope& scope, ProcessId process, const FrameSeries* series,
                       const std::optional<FrameSummary>& frames, Division division, bool mayPredict) {
    // So much time could hide any flaw worth having.
    constexpr double kMuch = 0.1;
    if (fractionOf(division.of(GapCause::Unknown), division.whole) >= kMuch || !scope.trace.complete()) {
        return {{}, "No verdict: the trace does not show enough"};
    }
    if (!frames && fractionOf(division.whole - division.kernels - division.of(GapCause::Headroom),
                              division.whole) >= kMuch) {
        return {{}, "No verdict: with no loop, its waits may be set-up"};
    }
    const bool isPaced = frames && series->pace.isPaced == true;
    if (isPaced && frames->misses.value_or(0) == 0) {
        return {{}, "No flaw: it waits for its clock or its input"};
    }
    const auto halving = frames && mayPredict ? what_if::suggestHalving(scope, process) : std::nullopt;
    if (!halving) {
        return {{}, "No flaw found"};
    }
    const bool isLatency = isPaced || !frames->period;
    const Nanos now = isLatency ? frames->p50 : *frames->period;
    return {{},
            "No flaw found. " + elided(halving->what, 100),
            isLatency ? "latency" : "period",
            now,
            scaled(now, 1 - halving->gain())};
}

/// For each process that is shown: the GPU of its main series, or else the one that it used most. The busiest
/// first.
std::vector<GpuProcessId> mainGpusOf(const Scope& scope) {
    std::vector<GpuProcessId> ids = allIds<GpuProcessId>(scope.trace.gpuProcesses().size());
    std::ranges::stable_sort(ids, std::greater(), [&](GpuProcessId id) { return usageOf(scope)[id].onGpu; });
    std::set<ProcessId> seen;
    std::erase_if(ids, [&](GpuProcessId id) {
        const auto series =
            std::ranges::find(framesOf(scope), scope.trace.processOf(id), &FrameSeries::process);
        return !scope.shows(id) || recordedTimeOf(scope, id) <= 0 ||
               (series != framesOf(scope).end() && series->gpuProcess != id) ||
               !seen.insert(scope.trace.processOf(id)).second;
    });
    return ids;
}

Row summaryRow(const Scope& scope, GpuProcessId id, bool mayPredict) {
    const ProcessId process = scope.trace.processOf(id);
    const auto found = std::ranges::find(framesOf(scope), process, &FrameSeries::process);
    const FrameSeries* const series = found != framesOf(scope).end() ? &*found : nullptr;
    const auto frames = series != nullptr ? summariseFrames(scope, *series) : std::nullopt;
    const Nanos period = frames ? frames->period.value_or(0) : 0;
    const Division division = divisionOf(scope, id);
    const auto finding = std::ranges::find(findingsOf(scope), process, &Finding::process);
    const Step step = finding != findingsOf(scope).end()
                          ? stepFor(scope, *finding, id)
                          : stepWithNoFinding(scope, process, series, frames, division, mayPredict);
    const std::string& name = scope.trace.catalog().processes()[process].name;
    const bool isShareKnown = !usageOf(scope)[id].isWithheld() &&
                              fractionOf(stallTotalsOf(scope)[id].unrecorded, division.whole) < kLeastCost;
    return scope.gpuProcessRow(
        scope.trace.gpuProcess(id),
        {name.empty() ? "pid" : printable(name), frames ? Cell(series->name) : Cell(),
         period > 0 ? Cell(fractionOf(kSecond, period)) : Cell(), period > 0 ? Cell(period) : Cell(),
         frames ? Cell(frames->p50) : Cell(), frames ? cellOf(frames->misses) : Cell(),
         isShareKnown ? Cell(fractionOf(division.kernels, division.whole)) : Cell(), timeList(division),
         step.finding, step.words, step.measure, step.now, step.then},
        frames ? frames->slowest : steadySpanOf(scope, id));
}

void fillSummary(const Scope& scope, Table& table) {
    // A prediction plays all the process's rivals too.
    constexpr std::size_t kMostToPredict = 8;
    table.whyEmpty = "No process has GPU work in its steady part in this range.";
    table.summaryRows = 0;
    for (const GpuProcessId id :
         isProbeTrace(scope.trace) ? std::vector<GpuProcessId>() : mainGpusOf(scope)) {
        table.rows.push_back(summaryRow(scope, id, scope.trace.gpuProcesses().size() <= kMostToPredict));
    }
}

const TableSpec kSummaryTable{
    .name = "summary",
    .title = "Summary",
    .meaning = "Each process at a glance, the one with most time on the GPU first.",
    .columns = ofGpuProcess(
        {{{"name", "Process", Text, WhereThereIsRoom}, "The process's name", NeverNull},
         {{"frame", "Frame", Text, WhereThereIsRoom, "–"},
          "Its main series of frames; null if it has no loop"},
         {{"rate_hz", "Rate", Decimal, Always, "–"}, "Frames a second"},
         {{"period_ns", "Period", Duration, Always, "–"},
          "The mean time from one frame's end to the next one's"},
         {{"p50_ns", "Latency", Duration, Always, "–"},
          "The median time from a frame's start on the host to the end of its last GPU work"},
         {{"deadline_misses", "Late", Count, WhereThereIsRoom, "–"}, "How many frames missed their deadline"},
         {{"gpu_share", "GPU", Fraction},
          "The share of its steady part for which its kernels ran on the GPU"},
         {{"time", "", Text, JsonOnly},
          "Where the time of its steady part went, which is that of a mean frame",
          List,
          {},
          timeColumns()},
         {{"finding", "", Text, JsonOnly}, "The id of its costliest finding"},
         {{"change", "What to change"}, "The one thing to change", NeverNull},
         {{"measure", "", Text, JsonOnly},
          "What that would shorten",
          MayBeNull,
          {"period", "latency", "run"}},
         {{"now_ns", "", Duration, JsonOnly}, "That figure now"},
         {{"then_ns", "Then", Duration, Always, "–"}, "An estimate of it after the change"}}),
    .fill = fillSummary,
    .layout = Layout::Summary};

}  // namespace

template <>
Feature featureOf<FeatureId::Summary>() {
    return {.tables = {&kSummaryTable}};
}

}  // namespace slicescope
