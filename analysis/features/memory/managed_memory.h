#pragma once

#include "analysis/features/memory/memory_types.h"
#include "analysis/model/trace.h"
#include "collector/events/catalog.h"

namespace slicescope {

/// By ProcessId. `costPerMib` is the time that the driver takes to keep one MiB coherent across a launch
/// and its sync; it overrides a calibration in the trace.
std::vector<ProcessMemory> analyseMemory(const Trace& trace, std::optional<Nanos> costPerMib = std::nullopt);

/// Those that are alive at some time in the range.
std::vector<AllocationId> allocationsIn(const ProcessMemory& memory, Span range);
/// Those that start in the range.
std::span<const HandOver> handOversIn(const ProcessMemory& memory, Span range);

struct CoherencyTotal {
    std::int64_t handOvers = 0;
    /// Both are empty where they are unknown, or the GPU needs no maintenance.
    std::optional<std::int64_t> bytes;
    std::optional<Nanos> extra;
    /// The costliest call, or else the first hand-over.
    std::optional<Span> worst;
};

CoherencyTotal totalCoherency(const ProcessMemory& memory, Span range);

/// Whether the trace holds CUPTI's unified-memory counters for the process, even if they stayed at zero.
bool hasCounters(const Trace& trace, ProcessId process);
/// The GPU that the process used; kNone if it used none or several.
GpuId soleGpuOf(const Trace& trace, ProcessId process);

/// Follows each of `memory.allocations` between CPU and GPU. Fills in the hand-overs, the calls and the
/// counts of launches, but no times. `ofEvent` is that of the process's AllocationList.
void followHandOvers(const Trace& trace, ProcessId process, std::span<const AllocationId> ofEvent,
                     ProcessMemory& memory);

/// What managed memory adds to a launch and its sync together.
struct Calibration {
    Nanos perMib = 0;
    Nanos perLaunch = 0;
};

/// The one that `probe --memory` left in the trace, if any.
std::optional<Calibration> calibrationOf(const Catalog& catalog);

/// Fills in the extra time of the calls and hand-overs, and its source. No call is ever charged more
/// than it took.
void estimateCoherencyCost(const std::optional<Calibration>& calibration, ProcessMemory& memory);

}  // namespace slicescope
