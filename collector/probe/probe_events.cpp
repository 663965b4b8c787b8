#include "collector/probe/probe_events.h"

#include <algorithm>

#include "collector/base/uuid.h"
#include "collector/probe/stretches.h"

namespace slicescope::probe {
namespace {

bool ran(const LaunchTimes& times) { return times.first <= times.last; }

/// What to add to the GPU's clock: the least that puts no kernel before its launch. It is short of the
/// truth by the quickest launch's latency, and is the same for both, so their order is exact.
Nanos clockOffsetOf(std::span<const Observation> observations) {
    Nanos offset = std::numeric_limits<Nanos>::min();
    for (const Observation& observation : observations) {
        for (std::size_t index = 0; index < observation.launchCount; ++index) {
            if (const LaunchTimes& times = observation.log.launches[index]; ran(times)) {
                offset = std::max(offset, observation.calls[index].start - times.first);
            }
        }
    }
    return offset;
}

Gpu gpuOf(const DeviceDescription& device) {
    return {uuidText(device.uuid), device.name.data(),      device.integrated,    device.computeMajor,
            device.computeMinor,   device.smCount,          device.maxWarpsPerSm, device.maxBlocksPerSm,
            device.registersPerSm, device.sharedBytesPerSm, device.copyEngines,   device.memoryBytes};
}

void addLaunches(const Observation& observation, ContextId context, Nanos offset, EventSink& sink) {
    Catalog& catalog = sink.catalog();
    const StreamId stream = catalog.streamOf(context, 0);
    catalog.editStream(stream).kind = StreamKind::Null;
    const ThreadId thread = catalog.threadOf(catalog.contexts()[context].process, observation.pid);
    const FunctionId function = catalog.internFunction("cuLaunchKernel");
    const StringId name = catalog.intern(kKernelName);
    const LaunchId launch = catalog.intern(
        Launch{name, name, {observation.blocks, 1, 1}, {1, 1, 1}, observation.registersPerThread});
    for (std::uint32_t index = 0; index < observation.launchCount; ++index) {
        const std::uint32_t correlation = index + 1;
        const LaunchCall& call = observation.calls[index];
        sink.add(Call{call.start, call.end, thread, function, correlation});
        if (const LaunchTimes& times = observation.log.launches[index]; ran(times)) {
            sink.add(Kernel{times.first + offset, times.last + offset, stream, launch, correlation});
        }
    }
}

}  // namespace

void addEvents(std::span<const Observation> observations, EventSink& sink) {
    Catalog& catalog = sink.catalog();
    const GpuId gpu = catalog.addGpu(gpuOf(observations.front().device));
    const Nanos offset = clockOffsetOf(observations);
    const bool concurrent =
        contestOf(stretchesOf(observations.front().log), stretchesOf(observations.back().log)).concurrent;
    catalog.setFact(facts::kSwitchSource, SwitchSource::KernelClock);
    if (const std::optional<Nanos> step = clockStepOf(observations)) {
        catalog.setFact(facts::kClockStep, *step);
    }
    for (const Observation& observation : observations) {
        const ProcessId process = catalog.addProcess({observation.pid, "probe", "slicescope probe"});
        const ContextId context = catalog.contextOf(process, 1);
        catalog.editContext(context).gpu = gpu;
        catalog.setFact(process, facts::kDriverVersion, observation.device.driverVersion);
        catalog.setFact(process, facts::kSmIds, smIdsOf(observation.log));
        // Only MPS lets two processes run at once, and old drivers cannot be asked about it.
        catalog.setFact(process, facts::kMps, concurrent);
        addLaunches(observation, context, offset, sink);
        // Switch records promise that a context had the GPU to itself.
        for (const Stretch& stretch : concurrent ? std::vector<Stretch>() : stretchesOf(observation.log)) {
            sink.add(ContextSwitch{stretch.start + offset, context, true});
            sink.add(ContextSwitch{stretch.end + offset, context, false});
        }
        if (const auto lost = observation.log.watch.jumpCount - std::ssize(observation.log.jumps); lost > 0) {
            catalog.addProblem(
                {"dropped_records", lost, "The probe's log was full, so its last stays are missing."});
        }
    }
    catalog.setComplete(catalog.problems().empty());
}

void addCalibration(const MemoryObservation& observation, Catalog& catalog) {
    Gpu gpu = gpuOf(observation.device);
    gpu.concurrentManagedAccess = observation.concurrentManagedAccess;
    catalog.addGpu(gpu);
    if (const std::optional<CoherencyCost> cost = fitCoherencyCost(observation.launchCosts.view())) {
        catalog.setFact(facts::kCoherencyPerMib, cost->perMebibyte);
        catalog.setFact(facts::kCoherencyPerLaunch, cost->perLaunch);
    }
    catalog.setComplete(true);
}

}  // namespace slicescope::probe
