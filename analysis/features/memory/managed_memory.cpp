#include "analysis/features/memory/managed_memory.h"

#include "analysis/features/memory/allocations.h"
#include "analysis/features/memory/totals.h"

namespace slicescope {
namespace {

bool needsMaintenance(const Trace& trace, ProcessId process) {
    const auto hasConcurrentAccess = [&](const Context& context) {
        return context.process == process && context.gpu != kNone &&
               trace.catalog().gpus()[context.gpu].concurrentManagedAccess.value_or(false);
    };
    return !hasCounters(trace, process) &&
           std::ranges::none_of(trace.catalog().contexts(), hasConcurrentAccess);
}

ProcessMemory analyseProcess(const Trace& trace, ProcessId process,
                             const std::optional<Calibration>& calibration) {
    AllocationList list = listAllocations(trace.host(process).memoryEvents(), trace.span());
    ProcessMemory memory{std::move(list.allocations)};
    if (memory.allocations.empty()) {
        return memory;
    }
    memory.needsMaintenance = needsMaintenance(trace, process);
    followHandOvers(trace, process, list.ofEvent, memory);
    if (memory.needsMaintenance) {
        estimateCoherencyCost(calibration, memory);
    } else {
        memory.calls = {};
        for (HandOver& handOver : memory.handOvers) {
            handOver.bytes.reset();
            handOver.call = kNone;
        }
    }
    return memory;
}

}  // namespace

std::vector<ProcessMemory> analyseMemory(const Trace& trace, std::optional<Nanos> costPerMib) {
    const auto calibration = costPerMib ? Calibration{*costPerMib} : calibrationOf(trace.catalog());
    std::vector<ProcessMemory> memory;
    memory.reserve(trace.catalog().processes().size());
    for (ProcessId process = 0; process < trace.catalog().processes().size(); ++process) {
        memory.push_back(analyseProcess(trace, process, calibration));
    }
    return memory;
}

std::vector<AllocationId> allocationsIn(const ProcessMemory& memory, Span range) {
    std::vector<AllocationId> ids;
    for (AllocationId id = 0; id < memory.allocations.size(); ++id) {
        if (memory.allocations[id].start < range.end && memory.allocations[id].end > range.start) {
            ids.push_back(id);
        }
    }
    return ids;
}

std::span<const HandOver> handOversIn(const ProcessMemory& memory, Span range) {
    return startingIn(std::span(memory.handOvers), range);
}

CoherencyTotal totalCoherency(const ProcessMemory& memory, Span range) {
    const auto handOvers = handOversIn(memory, range);
    CoherencyTotal total{std::ssize(handOvers)};
    if (!handOvers.empty()) {
        total.worst = spanOf(handOvers.front());
    }
    std::int64_t bytes = 0;
    Nanos extra = 0;
    Nanos most = 0;
    for (const CoherencyCall& call : startingIn(std::span(memory.calls), range)) {
        bytes += call.bytes;
        extra += call.extra.value_or(0);
        if (call.extra > most) {
            most = *call.extra;
            total.worst = spanOf(call);
        }
    }
    if (memory.needsMaintenance) {
        total.bytes = bytes;
    }
    if (memory.costSource != CostSource::Unknown) {
        total.extra = extra;
    }
    return total;
}

bool hasCounters(const Trace& trace, ProcessId process) {
    return trace.catalog().fact(process, facts::kMemoryMode) == MemoryMode::Native ||
           std::ranges::any_of(trace.host(process).memoryEvents(), isCounter, &MemoryEvent::kind);
}

GpuId soleGpuOf(const Trace& trace, ProcessId process) {
    GpuId gpu = kNone;
    for (const Context& context : trace.catalog().contexts()) {
        if (context.process == process && context.gpu != kNone) {
            if (gpu != kNone && gpu != context.gpu) {
                return kNone;
            }
            gpu = context.gpu;
        }
    }
    return gpu;
}

}  // namespace slicescope
