#include "analysis/io/load/stray_times.h"

#include "collector/events/limits.h"

namespace slicescope {

std::optional<Span> findTimeWithoutStrays(const Trace& trace) {
    Span starts = trace.span().empty() ? Span{kAllTime.end, kAllTime.start} : trace.span();
    // The middle of the longest list of events.
    std::optional<Nanos> usual;
    std::size_t longest = 0;
    const auto note = [&](auto events, auto time) {
        if (events.empty()) {
            return;
        }
        starts = starts.hullWith({events.front().*time, events.back().*time});
        if (events.size() > longest) {
            longest = events.size();
            usual = events[longest / 2].*time;
        }
    };
    for (const GpuProcess& gpuProcess : trace.gpuProcesses()) {
        note(gpuProcess.kernels(), &Kernel::start);
        note(gpuProcess.transfers(), &Transfer::start);
        note(gpuProcess.switches(), &ContextSwitch::time);
    }
    for (ProcessId process = 0; process < trace.catalog().processes().size(); ++process) {
        const HostProcess& host = trace.host(process);
        note(host.calls(), &Call::start);
        note(host.ranges(), &Range::start);
        note(host.syncs(), &Sync::start);
        note(host.overheads(), &Overhead::start);
        note(host.memoryEvents(), &MemoryEvent::start);
    }
    note(trace.jobs(), &Job::start);
    if (!usual) {
        return std::nullopt;
    }
    const Span kept{*usual - limits::kLongestEvent, *usual + limits::kLongestEvent};
    const bool holdsAll = kept.contains(starts.start) && kept.contains(starts.end);
    return holdsAll ? std::nullopt : std::optional(kept);
}

}  // namespace slicescope
