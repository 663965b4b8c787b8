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
    bool keeps(ProcessId process) const { return process == kNone || isProcessKept_[process]; }
    bool touches(Span span) const {
        return span.start < range_.end && (span.end > range_.start || span.start >= range_.start);
    }
    /// From then on, some of what the process launched is beyond the cut.
    Nanos launchesKeptUntil(ProcessId process) const { return launchesKeptUntil_[process]; }
    /// The processes that are left out, though they used a GPU beside one that is kept.
    std::vector<GpuProcessId> droppedRivals() const;
    /// What a reader of the cut has to be told. Empty if it is whole.
    std::vector<Problem> remarks() const;

    /// Visits what is kept, in the order of Trace::forEachArray(), and then the samples. Reports its
    /// progress, and so may throw Cancelled.
    template <class Visit>
    void forEachEvent(Visit&& visit) const {
        std::int64_t done = 0;
        const auto visitKept = [&](const auto& events) {
            for (const auto& event : events) {
                if (done++ % kEventsBetweenReports == 0) {
                    reportProgress("Writing", done, events_);
                }
                if (isKept(event)) {
                    visit(event);
                }
            }
        };
        trace_.forEachArray([&](auto events) { visitKept(narrowed(events)); });
        for (CounterId counter = 0; counter < trace_.catalog().counters().size(); ++counter) {
            visitKept(trace_.samples(counter));
        }
    }

private:
    static constexpr std::int64_t kEventsBetweenReports = 4096;

    template <class Work>
    void followLaunches(const GpuProcess& gpuProcess, std::span<const Work> work);

    // Most kinds are judged one by one. Switches and the records of events depend on others.
    template <Timed Event>
    std::span<const Event> narrowed(std::span<const Event> events) const {
        return events;
    }
    std::vector<ContextSwitch> narrowed(std::span<const ContextSwitch> switches) const;
    std::vector<EventRecord> narrowed(std::span<const EventRecord> records) const;

    template <Timed Event>
    bool isKept(const Event& event) const {
        return touches(spanOf(event)) && keeps(trace_.catalog().processOf(event));
    }
    bool isKept(const Call& call) const;
    static bool isKept(const ContextSwitch& /*narrowed*/) { return true; }
    static bool isKept(const EventRecord& /*narrowed*/) { return true; }

    bool isActive(const GpuProcess& gpuProcess) const;

    const Trace& trace_;
    Span range_;
    Span reach_;
    /// Sorted.
    std::vector<ProcessId> processes_;
    /// By ProcessId.
    std::vector<bool> isProcessKept_;
    /// By ProcessId, and then by call.
    std::vector<std::vector<bool>> isLaunchOfKept_;
    std::vector<Nanos> launchesKeptUntil_;
    /// About how many forEachEvent() looks at.
    std::int64_t events_ = 0;
};

}  // namespace slicescope
