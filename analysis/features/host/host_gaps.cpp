#include "analysis/features/host/host_gaps.h"

#include "analysis/features/stalls/gaps.h"
#include "analysis/features/stalls/stall_report.h"

namespace slicescope::host {
namespace {

bool isUpToHost(GapCause cause) {
    using enum GapCause;
    // A thread that loses its core within a launch leaves a gap of unknown cause.
    return cause == HostLate || cause == Headroom || cause == LaunchBound || cause == Sync ||
           cause == SyncWakeup || cause == PageableCopy || cause == ImplicitSync || cause == Unknown;
}

HostGaps splitGaps(const Scope& scope, GpuProcessId id) {
    const Trace& trace = scope.trace;
    const SpanSet& unrecorded = trace.host(trace.processOf(id)).missingWork().unknown;
    HostGaps gaps;
    std::map<GapCause, TimeSplitter> splitters;
    std::uint32_t number = 0;
    WorkId latest = kNone;
    forEachGap(trace, sharingOf(scope), id, stallsOf(scope)[id], scope.range, [&](const Gap& gap) {
        const Call* const call = gap.work != kNone && isUpToHost(gap.cause)
                                     ? frames::workOf(trace, trace.gpuProcess(id), gap.work).call
                                     : nullptr;
        if (call == nullptr || (gap.cause == GapCause::Unknown && unrecorded.contains(gap.start))) {
            return;
        }
        const bool isOutside = gap.cause == GapCause::HostLate || gap.cause == GapCause::Headroom;
        number += isOutside && std::exchange(latest, gap.work) != gap.work ? 1 : 0;
        splitters.try_emplace(gap.cause, historiesOf(scope))
            .first->second.add(isOutside ? spanOf(gap) : spanOf(gap).clippedTo({gap.start, call->end}),
                               call->thread, trace.catalog().stackOf(call->function),
                               isOutside ? number : kNone);
        if (gap.cause == GapCause::HostLate) {
            gaps.late.append(spanOf(gap));
        }
    });
    for (auto& [cause, splitter] : splitters) {
        gaps.byCause[cause] = std::move(splitter).finish();
    }
    return gaps;
}

std::vector<HostGaps> splitAllGaps(const Scope& scope) {
    std::vector<HostGaps> all(scope.trace.gpuProcesses().size());
    for (GpuProcessId id = 0; id < all.size(); ++id) {
        if (hasHostRecords(scope.trace, scope.trace.processOf(id))) {
            all[id] = splitGaps(scope, id);
        }
    }
    return all;
}

}  // namespace

const Split& HostGaps::of(GapCause cause) const {
    static const Split kNothing;
    const auto found = byCause.find(cause);
    return found != byCause.end() ? found->second : kNothing;
}

Nanos HostGaps::timeIn(ThreadState state) const {
    Nanos time = 0;
    for (const auto& [cause, split] : byCause) {
        time += cause != GapCause::Headroom ? split.timeIn(state) : 0;
    }
    return time;
}

const std::vector<HostGaps>& hostGapsOf(const Scope& scope) { return scope.once(splitAllGaps); }

}  // namespace slicescope::host
