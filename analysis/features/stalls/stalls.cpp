#include "analysis/features/stalls/stalls.h"

#include "analysis/features/stalls/gaps.h"
#include "analysis/model/parallel.h"

namespace slicescope {

namespace {

StallTotals totalGapsAndHolds(const Trace& trace, const Sharing& sharing, GpuProcessId gpuProcess,
                              const GpuProcessStalls& stalls, Span range) {
    StallTotals totals{stalls.rhythm.steady.clippedTo(range)};
    const SpanSet& unknown = trace.host(trace.processOf(gpuProcess)).missingWork().unknown;
    forEachGap(trace, sharing, gpuProcess, stalls, range, [&](const Gap& gap) {
        totals.gaps.at(static_cast<std::size_t>(gap.cause)).add(spanOf(gap), gap.work);
        totals.steadyGaps.at(static_cast<std::size_t>(gap.cause)) +=
            spanOf(gap).clippedTo(totals.steady).length();
        if (gap.cause == GapCause::Unknown) {
            totals.unrecorded += unknown.coverage(spanOf(gap).clippedTo(totals.steady));
        }
        if (gap.cause == GapCause::HostLate) {
            totals.lateIn[gap.range] += gap.end - gap.start;
        }
    });

    for (const Hold& hold : stalls.holds) {
        const Span wait{hold.ready,
                        frames::workOf(trace, trace.gpuProcess(gpuProcess), hold.work).span.start};
        if (const Span inside = wait.clippedTo(totals.steady); !inside.empty()) {
            totals.holds.at(static_cast<std::size_t>(hold.cause)).add(inside, hold.work);
        }
    }
    return totals;
}

}  // namespace

std::vector<StallTotals> totalStalls(const Trace& trace, const Sharing& sharing,
                                     std::span<const GpuProcessStalls> stalls, Span range) {
    std::vector<StallTotals> totals(stalls.size());
    std::vector<Pipeline> pipelines(stalls.size());
    const auto total = [&](std::size_t task) {
        const auto id = GpuProcessId(task % stalls.size());
        if (task < stalls.size()) {
            totals[id] = totalGapsAndHolds(trace, sharing, id, stalls[id], range);
        } else {
            pipelines[id] = measurePipeline(trace, id, stalls[id].rhythm.steady.clippedTo(range));
        }
    };
    forEachInParallel(2 * stalls.size(), total, "Explaining gaps");
    for (std::size_t id = 0; id < totals.size(); ++id) {
        totals[id].pipeline = std::move(pipelines[id]);
    }
    return totals;
}

}  // namespace slicescope
