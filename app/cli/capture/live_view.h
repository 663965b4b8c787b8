#pragma once

#include "analysis/features/sharing/live_table.h"
#include "analysis/model/trace_builder.h"
#include "collector/base/monotonic_clock.h"
#include "collector/recorder/capture_options.h"
#include "collector/recorder/recent_events.h"
#include "collector/wire/environment.h"

namespace slicescope {

/// The last seconds of a recording that goes on, cut loose from it so that another thread may analyse them.
class LiveView {
public:
    /// Events take a few flush periods to arrive.
    static constexpr Nanos kLag = 300'000'000;
    /// How much the events' daemon must hold.
    static constexpr Nanos kStretch = kLiveHistory + kLag;

    LiveView(RecentEvents::Snapshot snapshot, const std::vector<LiveProcess>& live)
        : snapshot_(std::move(snapshot)) {
        for (const LiveProcess& process : live) {
            const Nanos since = snapshot_.catalog.fact(process.process, facts::kRecordingSince).value_or(0);
            watched_.push_back({process.process, since, process.withheldSince});
        }
    }

    /// Only once.
    Trace takeTrace() {
        if (snapshot_.catalog.gpus().empty()) {
            // For the switch records, where no agent has named the GPU.
            snapshot_.catalog.addGpu({});
        }
        TraceBuilder builder;
        snapshot_.moveInto(builder);
        return builder.finish();
    }

    Table tableOf(const Trace& trace) const { return liveTable(trace, watched_, end_); }

private:
    RecentEvents::Snapshot snapshot_;
    std::vector<Watched> watched_;
    Nanos end_ = monotonicNow() - kLag;
};

}  // namespace slicescope
