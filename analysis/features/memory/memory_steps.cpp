#include "analysis/features/memory/allocations.h"

namespace slicescope {
namespace {

/// The times are sorted, and begin with the earliest there is.
Nanos latestBy(std::span<const Nanos> times, Nanos limit) {
    return *std::prev(std::ranges::upper_bound(times, limit));
}

std::vector<Nanos> workEndsOf(const Trace& trace, ProcessId process) {
    std::vector<Nanos> ends{kAllTime.start};
    for (const GpuProcess& gpuProcess : trace.gpuProcesses()) {
        if (gpuProcess.process() == process) {
            std::ranges::transform(gpuProcess.kernels(), std::back_inserter(ends), &Kernel::end);
            std::ranges::transform(gpuProcess.transfers(), std::back_inserter(ends), &Transfer::end);
        }
    }
    std::ranges::sort(ends);
    return ends;
}

}  // namespace

std::vector<MemoryStep> stepsOf(const Trace& trace, ProcessId process, std::span<const LaunchUse> launches,
                                std::span<const Allocation> allocations) {
    const HostProcess& host = trace.host(process);
    const std::vector<Nanos> workEnds = workEndsOf(trace, process);
    std::vector<MemoryStep> steps;
    for (std::size_t index = 0; const Call& call : host.calls()) {
        if (trace.kindOf(call) == CallKind::Sync) {
            steps.push_back({call.end, MemoryStep::Type::Sync, index,
                             std::max(call.start, latestBy(workEnds, call.end))});
        }
        ++index;
    }
    std::vector<Nanos> syncEnds{kAllTime.start};
    std::ranges::transform(steps, std::back_inserter(syncEnds), &MemoryStep::time);
    std::ranges::sort(syncEnds);
    for (std::size_t index = 0; const MemoryEvent& event : host.memoryEvents()) {
        // Counts are polled, so one may span several syncs. It is taken to follow the last of them.
        const Nanos time = event.kind == MemoryEvent::Kind::FaultCount
                               ? std::max(event.start, latestBy(syncEnds, event.end))
                               : event.start;
        steps.push_back({time, MemoryStep::Type::Event, index++});
    }
    for (std::size_t index = 0; const LaunchUse& launch : launches) {
        steps.push_back({launch.time, MemoryStep::Type::Launch, index++});
    }
    for (std::size_t index = 0; const Allocation& allocation : allocations) {
        steps.push_back({allocation.end, MemoryStep::Type::Release, index++});
    }
    std::ranges::sort(steps);
    return steps;
}

}  // namespace slicescope
