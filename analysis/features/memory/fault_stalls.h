#pragma once

#include "analysis/features/memory/waste.h"
#include "analysis/model/trace.h"

namespace slicescope {

/// For each of a process's memory events, whether it is a migration of which at least half had already
/// been to the other side and back. Memory that was evicted or freed starts afresh.
std::vector<bool> findBounces(const Trace& trace, ProcessId process);

/// The time that went on page faults and on the migrations that they caused. The two parts share none.
struct FaultStalls {
    /// Migrations that bounce, with the fault groups that waited for them.
    Waste bouncing;
    /// The address of the largest of those.
    std::uint64_t bouncingAddress = 0;
    /// The others, less what moving their bytes takes at the best rate that the trace shows.
    Waste onDemand;
    /// Those that count under `onDemand`.
    std::int64_t faultGroups = 0;
};

FaultStalls measureFaultStalls(const Trace& trace, GpuProcessId gpuProcess, Span range);

}  // namespace slicescope
