#pragma once

#include "analysis/features/memory/memory_types.h"
#include "analysis/features/memory/waste.h"

namespace slicescope {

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

}  // namespace slicescope
