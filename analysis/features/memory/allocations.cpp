#include "analysis/features/memory/allocations.h"

#include <unordered_map>

#include "analysis/model/call_links.h"
#include "collector/events/live_allocations.h"

namespace slicescope {
namespace {

void applyTo(Allocation& allocation, const MemoryEvent& event) {
    using Kind = MemoryEvent::Kind;
    if (event.kind == Kind::Release) {
        allocation.endSeen = true;
    } else if (event.kind == Kind::Attach) {
        allocation.attachStates.push_back({event.start, event.detail, event.stream});
    } else if (event.kind == Kind::Prefetch) {
        ++allocation.prefetches;
    } else if (event.kind == Kind::Advice && std::ranges::count(allocation.advice, event.detail) == 0) {
        allocation.advice.push_back(event.detail);
    }
}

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

AllocationList listAllocations(std::span<const MemoryEvent> events, Span whole) {
    AllocationList list;
    LiveAllocations<AllocationId> live;
    list.ofEvent.reserve(events.size());
    for (MemoryEvent event : events) {
        event.amount = amountOf(event);
        const auto effect = live.follow(event);
        if (effect.isNew) {
            effect.entry->note = static_cast<AllocationId>(list.allocations.size());
            list.allocations.push_back({event.start, whole.end, event.kind == MemoryEvent::Kind::Allocation,
                                        false, event.address, event.amount, event.detail, event.site});
        }
        AllocationId id = kNone;
        for (const auto& ended : effect.ended) {
            id = ended.note;
            list.allocations[id].end = event.start;
        }
        id = effect.entry != nullptr ? effect.entry->note : id;
        if (id != kNone) {
            applyTo(list.allocations[id], event);
        }
        list.ofEvent.push_back(id);
    }
    return list;
}

std::vector<LaunchUse> listLaunchUses(const Trace& trace, ProcessId process,
                                      std::span<const AllocationId> ofEvent) {
    std::vector<LaunchUse> launches;
    std::unordered_map<std::uint32_t, std::size_t> byCorrelation;
    const auto launchOf = [&](std::uint32_t correlation, const LaunchUse& ifNew) -> LaunchUse& {
        const auto [entry, isNew] = byCorrelation.try_emplace(correlation, launches.size());
        return isNew || correlation == 0 ? launches.emplace_back(ifNew) : launches[entry->second];
    };

    const HostProcess& host = trace.host(process);
    CallFinder finder(host.calls());
    for (std::size_t index = 0; index < ofEvent.size(); ++index) {
        const MemoryEvent& event = host.memoryEvents()[index];
        if (event.kind != MemoryEvent::Kind::Use && event.kind != MemoryEvent::Kind::OpaqueLaunch) {
            continue;
        }
        const std::uint32_t call = finder.find(event.correlation, event.start);
        LaunchUse& launch =
            launchOf(event.correlation,
                     {.call = call == kNone ? nullptr : &host.calls()[call], .stream = event.stream});
        // After the allocations that were first seen among its arguments.
        launch.time = event.start;
        if (event.kind == MemoryEvent::Kind::OpaqueLaunch) {
            launch.opaque = true;
        } else if (ofEvent[index] != kNone && std::ranges::count(launch.arguments, ofEvent[index]) == 0) {
            launch.arguments.push_back(ofEvent[index]);
        }
    }

    const bool untried = launches.empty();
    for (const GpuProcess& gpuProcess : trace.gpuProcesses()) {
        for (const Kernel& kernel :
             gpuProcess.process() == process ? gpuProcess.kernels() : std::span<const Kernel>()) {
            const Call* call = gpuProcess.callOf(kernel);
            LaunchUse& launch = launchOf(
                kernel.correlation, {call != nullptr ? call->start : kernel.start, call, kNone, untried});
            launch.stream = launch.stream == kNone ? kernel.stream : launch.stream;
        }
    }
    return launches;
}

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
