#include "analysis/features/memory/managed_memory.h"

#include <map>
#include <utility>

#include "analysis/features/memory/allocations.h"
#include "analysis/features/memory/totals.h"
#include "analysis/model/statistics.h"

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

/// Fewer calls than this show no usual duration.
constexpr std::size_t kFewestCalls = 5;

std::optional<Nanos> timeFact(const Catalog& catalog, TraceFact<Nanos> fact) {
    const std::optional<Nanos> time = catalog.fact(fact);
    return time ? std::optional(std::max<Nanos>(*time, 0)) : std::nullopt;
}

/// The calibration is of one launch and its sync, and does not say which of the two pays.
void applyCalibration(const Calibration& calibration, std::span<CoherencyCall> calls) {
    // What the first launch after a sync was too short to hold is left for the next sync.
    std::optional<double> owed;
    for (CoherencyCall& call : calls) {
        if (call.function == kNone) {
            continue;
        }
        const auto length = static_cast<double>(spanOf(call).length());
        const double full = static_cast<double>(calibration.perLaunch) +
                            static_cast<double>(calibration.perMib) * fractionOf(call.bytes, 1 << 20);
        double extra = 0;
        if (call.isSync) {
            extra = std::min(std::exchange(owed, std::nullopt).value_or(0), length);
        } else if (call.bytes > 0 && !owed) {
            extra = std::min(full, length);
            owed = full - extra;
        } else if (call.bytes > 0 && 2 * length >= full) {
            // A later launch that returned much sooner evidently did not pay.
            extra = std::min(full, length);
        }
        call.extra = static_cast<Nanos>(extra);
    }
}

/// The median duration of each kind of call that is common enough. `kindOf` is empty for one to leave out.
template <class Kind, class KindOf>
std::map<Kind, Nanos> usualDurations(std::span<const CoherencyCall> calls, KindOf kindOf) {
    std::map<Kind, std::vector<Nanos>> durations;
    for (const CoherencyCall& call : calls) {
        if (const std::optional<Kind> kind = kindOf(call); kind && call.function != kNone) {
            durations[*kind].push_back(spanOf(call).length());
        }
    }
    std::map<Kind, Nanos> usual;
    for (auto& [kind, samples] : durations) {
        if (samples.size() >= kFewestCalls) {
            usual[kind] = quantile(samples, 0.5);
        }
    }
    return usual;
}

/// Sets each call that has bytes of this sort against those of its function that have none. Returns
/// whether any launch could be.
bool compareCalls(std::span<CoherencyCall> calls, std::int64_t CoherencyCall::*bytes, bool syncsToo) {
    const auto plain = usualDurations<FunctionId>(calls, [&](const CoherencyCall& call) {
        return call.*bytes == 0 && (syncsToo || !call.isSync) ? std::optional(call.function) : std::nullopt;
    });
    const auto comparable = [&](const CoherencyCall& call) {
        return call.*bytes > 0 && plain.contains(call.function);
    };
    if (std::ranges::none_of(calls,
                             [&](const CoherencyCall& call) { return !call.isSync && comparable(call); })) {
        return false;
    }
    // A call that loaded a module or met a full queue is long for another reason, so none counts for more
    // than its like usually take.
    using Like = std::tuple<FunctionId, std::int64_t, std::int64_t>;
    const auto likeOf = [](const CoherencyCall& call) {
        return Like(call.function, call.bytes, call.handedBytes);
    };
    const auto usual = usualDurations<Like>(calls, likeOf);
    std::map<FunctionId, Nanos> longestUsual;
    for (const auto& [like, duration] : usual) {
        Nanos& longest = longestUsual[std::get<0>(like)];
        longest = std::max(longest, duration);
    }
    const auto overall = usualDurations<FunctionId>(calls, [&](const CoherencyCall& call) {
        return call.*bytes > 0 ? std::optional(call.function) : std::nullopt;
    });
    for (CoherencyCall& call : calls) {
        if (comparable(call)) {
            const auto like = usual.find(likeOf(call));
            const auto all = overall.find(call.function);
            const Nanos limit = like != usual.end() ? like->second
                                                    : std::max(longestUsual[call.function],
                                                               all != overall.end() ? all->second : 0);
            call.extra = std::max<Nanos>(0, std::min(spanOf(call).length(), limit) - plain.at(call.function));
        }
    }
    return true;
}

CostSource priceCalls(const std::optional<Calibration>& calibration, std::span<CoherencyCall> calls) {
    if (calibration &&
        std::ranges::any_of(calls, [](const CoherencyCall& call) { return call.function != kNone; })) {
        applyCalibration(*calibration, calls);
        return CostSource::Calibration;
    }
    if (compareCalls(calls, &CoherencyCall::bytes, true)) {
        return CostSource::PlainCalls;
    }
    // A sync cannot know whether the CPU will touch anything, so those without a hand-over are no cheaper.
    return compareCalls(calls, &CoherencyCall::handedBytes, false) ? CostSource::QuietLaunches
                                                                   : CostSource::Unknown;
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

std::optional<Calibration> calibrationOf(const Catalog& catalog) {
    const auto perMib = timeFact(catalog, facts::kCoherencyPerMib);
    if (!perMib) {
        return std::nullopt;
    }
    return Calibration{*perMib, timeFact(catalog, facts::kCoherencyPerLaunch).value_or(0)};
}

void estimateCoherencyCost(const std::optional<Calibration>& calibration, ProcessMemory& memory) {
    memory.costSource = priceCalls(calibration, memory.calls);
    const bool handOversOnly = memory.costSource == CostSource::QuietLaunches;
    for (CoherencyCall& call : memory.calls) {
        call.idleExtra =
            handOversOnly ? 0 : scaled(call.extra.value_or(0), fractionOf(call.idleBytes, call.bytes));
    }
    for (HandOver& handOver : memory.handOvers) {
        if (handOver.call != kNone && memory.calls[handOver.call].extra) {
            const CoherencyCall& call = memory.calls[handOver.call];
            handOver.extra = scaled(
                *call.extra, fractionOf(*handOver.bytes, handOversOnly ? call.handedBytes : call.bytes));
        }
    }
}

}  // namespace slicescope
