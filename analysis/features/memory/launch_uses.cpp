#include <unordered_map>

#include "analysis/features/memory/allocations.h"
#include "analysis/model/call_links.h"

namespace slicescope {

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

}  // namespace slicescope
