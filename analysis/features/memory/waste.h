#pragma once

#include "analysis/features/memory/memory_types.h"
#include "analysis/model/span.h"
#include "analysis/model/trace.h"

namespace slicescope {

/// Time that a change to the program would save, and the events that it went on.
struct Waste {
    Nanos cost = 0;
    std::int64_t count = 0;
    std::int64_t bytes = 0;
    Span worst;
    Nanos worstCost = 0;
    /// The end of each event, as long as what it was charged.
    std::vector<Span> charged;

    void charge(Span where, Nanos time) {
        cost += time;
        if (time > 0) {
            charged.push_back({where.end - time, where.end});
        }
        if (time > worstCost) {
            worst = where;
            worstCost = time;
        }
    }
};

/// The part of the coherency cost that a program could avoid. The two parts share no time.
struct CoherencyWaste {
    /// The hand-overs of allocations that came back to the CPU again and again.
    Waste bouncing;
    /// The one whose hand-overs cost most.
    AllocationId worstBouncer = kNone;
    /// Launches and syncs that paid for globally attached memory which they were not seen to use. `count`
    /// is of launches, and `bytes` the most at one of them.
    Waste idle;
    /// The allocation that most bytes of that belong to.
    AllocationId worstIdler = kNone;
};

CoherencyWaste measureCoherencyWaste(const ProcessMemory& memory, Span range);

/// Up to this size, a copy takes hardly longer than an empty one.
inline constexpr std::int64_t kTinyCopyBytes = 16 << 10;

/// Only time in which none of the process's kernels ran counts, and no copy is in both parts.
struct CopyWaste {
    /// Runs of tiny copies that one copy could replace. The first of each run is free.
    Waste tiny;
    std::int64_t tinyRuns = 0;
    /// On an integrated GPU, copies between host and device that recur between kernels, unlike those that
    /// load a model.
    Waste recurring;
};

CopyWaste measureCopyWaste(const Trace& trace, GpuProcessId id, Span range);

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
