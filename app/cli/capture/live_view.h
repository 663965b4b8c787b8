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
    // Events take a few flush periods to arrive.
    constexpr Nanos kLag = 300'000'000;
    const auto tabulate = [show](LiveSnapshot snapshot) {
        Catalog& catalog = snapshot.recent.catalog;
        std::vector<Watched> watched;
        for (const LiveProcess& process : snapshot.processes) {
            const Nanos since = catalog.fact(process.process, facts::kRecordingSince).value_or(0);
            watched.push_back({process.process, since, process.withheldSince});
        }
        if (catalog.gpus().empty()) {
            // For the switch records, where no agent has named the GPU.
            catalog.addGpu({});
        }
        TraceBuilder builder;
        snapshot.recent.moveInto(builder);
        const Trace trace = builder.finish();
        return show(snapshot.totals, trace, liveTable(trace, watched, snapshot.takenAt - kLag));
    };
    return {kLiveHistory + kLag, firstAfter, tabulate};
}

}  // namespace slicescope
