#pragma once

#include "analysis/features/memory/memory_types.h"
#include "analysis/model/trace.h"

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

}  // namespace slicescope
