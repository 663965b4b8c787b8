#include "analysis/stalls/stalls.h"

#include "analysis/stalls/gaps.h"
#include "analysis/stalls/holds.h"
#include "analysis/stalls/rhythm.h"

namespace slicescope {

std::vector<TenantStalls> analyseStalls(const Trace& trace, const Sharing& sharing,
                                        std::span<const FrameSeries> frames) {
    std::vector<TenantStalls> stalls;
    stalls.reserve(trace.tenants().size());
    for (TenantId id = 0; id < trace.tenants().size(); ++id) {
        stalls.push_back({findRhythm(trace, id, frames), findHolds(trace, sharing, id)});
    }
    return stalls;
}

StallTotals totalStalls(const Trace& trace, const Sharing& sharing, TenantId tenant,
                        const TenantStalls& stalls, Span range) {
    StallTotals totals{stalls.rhythm.steady.clippedTo(range)};
    forEachGap(trace, sharing, tenant, stalls, range, [&](const Gap& gap) {
        totals.gaps.at(static_cast<std::size_t>(gap.cause)).add(spanOf(gap), gap.work);
        totals.steadyGaps.at(static_cast<std::size_t>(gap.cause)) +=
            spanOf(gap).clippedTo(totals.steady).length();
        if (gap.cause == GapCause::HostLate) {
            totals.lateIn[gap.range] += gap.end - gap.start;
        }
    });

    for (const Hold& hold : stalls.holds) {
        if (const Nanos start = frames::workOf(trace, trace.tenant(tenant), hold.work).span.start;
            totals.steady.contains(start)) {
            totals.holds.at(static_cast<std::size_t>(hold.cause))
                .add({std::max(hold.ready, stalls.rhythm.steady.start), start}, hold.work);
        }
    }
    totals.pipeline = measurePipeline(trace, tenant, totals.steady);
    return totals;
}

}  // namespace slicescope
