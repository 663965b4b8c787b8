#pragma once

#include "analysis/model/trace.h"
#include "collector/events/event_sink.h"

namespace slicescope {

/// Gathers events into a Trace. Those without a usable time are left out, and counted as a problem.
class TraceBuilder : public EventSink {
public:
    void add(const Kernel& kernel) override;
    void add(const Transfer& transfer) override;
    void add(const Call& call) override;
    void add(const Range& range) override;
    void add(const Sync& sync) override;
    void add(const EventRecord& record) override;
    void add(const Overhead& overhead) override;
    void add(const ContextSwitch& contextSwitch) override;
    void add(const MemoryEvent& event) override;
    void add(const Sample& sample) override;
    void add(const Job& job) override;

    /// Leaves the builder empty and unusable.
    Trace finish();

private:
    bool accept(Span span);
    GpuProcess& workOf(ContextId context);
    GpuProcess& workOfStream(StreamId stream) { return workOf(catalog().streams()[stream].context); }
    HostProcess& hostOf(ProcessId process);
    HostProcess& hostOfThread(ThreadId thread) { return hostOf(catalog().threads()[thread].process); }
    HostProcess& hostOfContext(ContextId context) { return hostOf(catalog().contexts()[context].process); }
    std::vector<GpuProcess> mergeContextsIntoGpuProcesses();
    static void sortEvents(Trace& trace);
    /// Drops the work with an impossible duration first.
    void linkWorkToCalls(Trace& trace);
    static void accountForLaunches(Trace& trace);

    /// By context, because a context's GPU may be learnt after its events.
    std::vector<GpuProcess> work_;
    std::vector<HostProcess> hosts_;
    std::vector<std::vector<Sample>> samples_;
    EventArray<Job> jobs_;
    std::int64_t invalid_ = 0;
};

}  // namespace slicescope
