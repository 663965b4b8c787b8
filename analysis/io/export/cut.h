#pragma once

#include "analysis/model/trace.h"
#include "collector/base/progress.h"

namespace slicescope {

/// The part of a trace that is exported: whatever the chosen processes did during a range. Events stay
/// whole. Their launches come along however early they were, and so do all processes' switches.
class Cut {
public:
    /// With no processes named, all are kept. The trace must outlive the cut.
    explicit Cut(const Trace& trace, Span range = kAllTime, std::vector<ProcessId> processes = {});

    const Trace& trace() const { return trace_; }
    Span range() const { return range_; }
    /// The range, widened to hold the GPU work that crosses its ends.
    Span reach() const { return reach_; }
    bool isWhole() const;
    /// What is nobody's, with kNone, is kept.
    bool keeps(ProcessId process) const;
    bool touches(Span span) const {
        return span.start < range_.end && (span.end > range_.start || span.start >= range_.start);
    }
    /// From then on, some of what the process launched is beyond the cut.
    Nanos launchesKeptUntil(ProcessId process) const { return launchesKeptUntil_[process]; }
    /// The processes that are left out, though they used a GPU beside one that is kept.
    std::vector<GpuProcessId> droppedRivals() const;
    /// What a reader of the cut has to be told. Empty if it is whole.
    std::vector<Problem> remarks() const;

    /// Visits what is kept: first the processes' events, then the hosts', then samples and jobs. Events of
    /// one kind and owner come in order of time. Reports its progress, and so may throw Cancelled.
    template <class Visit>
    void forEachEvent(Visit&& visit) const {
        std::int64_t done = 0;
        const auto pass = [&](const auto& events, const auto& isKept) {
            for (const auto& event : events) {
                if (done++ % kEventsBetweenReports == 0) {
                    reportProgress("Writing", done, events_);
                }
                if (isKept(event)) {
                    visit(event);
                }
            }
        };
        const auto during = [&](const auto& event) { return touches(spanOf(event)); };
        const auto always = [](const auto& /*event*/) { return true; };
        for (const GpuProcess& gpuProcess : trace_.gpuProcesses()) {
            if (keeps(gpuProcess.process())) {
                pass(gpuProcess.kernels(), during);
                pass(gpuProcess.transfers(), during);
            }
            pass(switchesOf(gpuProcess), always);
        }
        for (const ProcessId process : processes_) {
            const HostProcess& host = trace_.host(process);
            pass(host.calls(), [&](const Call& call) { return keepsCall(process, call); });
            pass(host.ranges(), during);
            pass(host.syncs(), during);
            pass(eventRecordsOf(process), always);
            pass(host.overheads(), during);
            pass(host.memoryEvents(), during);
        }
        for (CounterId counter = 0; counter < trace_.catalog().counters().size(); ++counter) {
            pass(trace_.samples(counter), [&](const Sample& sample) { return range_.contains(sample.time); });
        }
        pass(trace_.jobs(), [&](const Job& job) { return keeps(job.process) && during(job); });
    }

private:
    static constexpr std::int64_t kEventsBetweenReports = 4096;

    template <class Work>
    void followLaunches(const GpuProcess& gpuProcess, std::span<const Work> work);
    bool keepsCall(ProcessId process, const Call& call) const {
        return touches(spanOf(call)) || isLaunchOfKept_[process][&call - trace_.host(process).calls().data()];
    }
    std::vector<ContextSwitch> switchesOf(const GpuProcess& gpuProcess) const;
    std::vector<EventRecord> eventRecordsOf(ProcessId process) const;
    bool isActive(const GpuProcess& gpuProcess) const;

    const Trace& trace_;
    Span range_;
    Span reach_;
    /// Sorted.
    std::vector<ProcessId> processes_;
    /// By ProcessId, and then by call.
    std::vector<std::vector<bool>> isLaunchOfKept_;
    std::vector<Nanos> launchesKeptUntil_;
    /// About how many forEachEvent() looks at.
    std::int64_t events_ = 0;
};

}  // namespace slicescope
