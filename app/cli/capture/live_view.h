#pragma once

#include "analysis/features/sharing/live_table.h"
#include "analysis/model/trace_builder.h"
#include "collector/recorder/capture_session.h"

namespace slicescope {

/// Analyses each second's snapshot. `show` takes the totals, the trace and its table, as LiveOutput::show
/// does.
inline LiveOutput liveTables(
    std::chrono::seconds firstAfter,
    const std::function<bool(const CaptureTotals&, const Trace&, const Table&)>& show) {
    const auto tabulate = [show](const LiveSnapshot& snapshot) {
        TraceBuilder builder;
        const std::vector<ProcessId> ids = snapshot.recent.copyInto(builder);
        Catalog& catalog = builder.catalog();
        std::vector<Watched> watched;
        for (const LiveProcess& process : snapshot.processes) {
            const Nanos since = catalog.fact(ids[process.process], facts::kRecordingSince).value_or(0);
            watched.push_back({ids[process.process],
                               std::max(since, snapshot.recent.isCutShort ? snapshot.recent.from : 0),
                               process.withheldSince, process.isBehind});
        }
        if (catalog.gpus().empty()) {
            // For the switch records, where no agent has named the GPU.
            catalog.addGpu({});
        }
        const Trace trace = builder.finish();
        return show(snapshot.totals, trace, liveTable(trace, watched, snapshot.takenAt - kLiveLag));
    };
    // It is counted back from the snapshot before, a second earlier.
    return {kLiveHistory + kLiveLag - kSecond, firstAfter, tabulate};
}

}  // namespace slicescope
