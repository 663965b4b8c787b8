#include "analysis/features/sharing/switch_records.h"
#include "analysis/features/stalls/gap_bars.h"
#include "analysis/features/stalls/gaps.h"
#include "analysis/features/stalls/stall_report.h"
#include "analysis/features/stalls/streams/holds.h"
#include "analysis/model/parallel.h"

namespace slicescope {
namespace {

std::vector<GpuProcessStalls> computeStalls(const Analysis& analysis) {
    const Trace& trace = analysis.trace;
    std::vector<GpuProcessStalls> stalls(trace.gpuProcesses().size());
    if (isProbeTrace(trace)) {
        return stalls;
    }
    runInParallel(
        [&] {
            for (GpuProcessId id = 0; id < stalls.size(); ++id) {
                stalls[id].rhythm = findRhythm(trace, id, framesOf(analysis));
            }
        },
        [&] {
            forEachInParallel(stalls.size(), [&](std::size_t id) {
                stalls[id].holds = findHolds(trace, sharingOf(analysis), GpuProcessId(id));
            });
        });
    return stalls;
}

std::vector<GapBar> barsOfGaps(const Trace& trace, const Report& report) {
    const Table* gaps = report.table(kGapsTable.name);
    return gaps != nullptr ? gapBars(trace, *gaps) : std::vector<GapBar>();
}

}  // namespace

const std::vector<GpuProcessStalls>& stallsOf(const Analysis& analysis) {
    return analysis.once(computeStalls);
}

const std::vector<StallTotals>& stallTotalsOf(const Scope& scope) {
    return scope.once(+[](const Scope& part) {
        return totalStalls(part.trace, sharingOf(part), stallsOf(part), part.range);
    });
}

Span steadyPartOf(const Analysis& analysis, ProcessId process) {
    std::optional<Span> steady;
    for (GpuProcessId id = 0; const GpuProcessStalls& stalls : stallsOf(analysis)) {
        if (analysis.trace.processOf(id++) == process && !stalls.rhythm.steady.empty()) {
            widenHull(steady, stalls.rhythm.steady);
        }
    }
    for (const Job& job : analysis.trace.jobs()) {
        if (job.process == process && job.kind == Job::Kind::Dla) {
            widenHull(steady, {job.submitted != 0 ? job.submitted : job.start, job.end});
        }
    }
    return steady.value_or(Span{});
}

template <>
Feature featureOf<FeatureId::Stalls>() {
    return {.tables = {&kGapsTable, &kHoldsTable, &kPipelinesTable, &kStreamsTable, &kGapListTable,
                       &kHoldListTable},
            // What was measured comes before what was played again.
            .finders = {{40, {"sync_wakeup", "host_late", "launch_bound"}, gapFindings},
                        {50, {"exposed_communication"}, communicationFindings},
                        {60,
                         {"default_stream", "pageable_copy", "implicit_sync", "queue_blocking"},
                         streamFindings}},
            .summaries = {{20, describeStalls}},
            .sections = {{30, "gaps", "Gaps", {&kGapsTable}, {.bars = barsOfGaps}, 20'000},
                         {40, "streams", "Streams", {&kStreamsTable, &kHoldsTable, &kPipelinesTable}}},
            .tabs = {{.rank = 60,
                      .title = "W&aits",
                      .panes = {{&kGapsTable, "Gaps"}, {&kGapListTable, "Each gap"}},
                      .figures = {.bars = barsOfGaps},
                      .figureWidth = 36},
                     {61,
                      "W&aits",
                      {{&kHoldsTable, "Holds"},
                       {&kHoldListTable, "Each hold"},
                       {&kStreamsTable, "Streams"},
                       {&kPipelinesTable, "Copies beside kernels"}}}}};
}

}  // namespace slicescope
