#pragma once

#include "analysis/model/stuck_correlations.h"
#include "analysis/model/trace.h"
#include "collector/events/event_sink.h"

namespace slicescope {

/// Gathers events into a Trace. Those without a usable time are left out, and counted as a problem.
class TraceBuilder final : public EventSink {
public:
    void take(AnyEvent event) override;

    /// Leaves the builder empty and unusable.
    Trace finish();

private:
    template <class Event>
    void keep(Event event);
    template <class Event>
    auto& homeOf(const Event& event);
    std::vector<GpuProcess> mergeContextsIntoGpuProcesses();
    void sortEvents();
    void correctEstimatedStarts();
    void forgetStuckCorrelations();
    /// Drops the work with an impossible duration first.
    void linkWorkToCalls();
    void describeHosts();

    /// By context, because a context's GPU may be learnt after its events.
    std::vector<GpuProcess> work_;
    Trace trace_;
    StuckCorrelations stuck_;
    std::int64_t invalid_ = 0;
};

/// Accounts for each of a process's kernel and graph launches. One needs no work if it failed, was captured
/// into a graph, or lies at an edge that Slicescope made itself: of a recording, a pause or a cut.
MissingWork findMissingWork(const Trace& trace, ProcessId process);

}  // namespace slicescope
