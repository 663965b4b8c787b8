#pragma once

#include "analysis/features/memory/memory_types.h"
#include "analysis/model/trace.h"

namespace slicescope {

/// One launch of a kernel or a graph, with what is known of the allocations that it uses.
struct LaunchUse {
    Nanos time = 0;
    /// Null if it was not recorded.
    const Call* call = nullptr;
    StreamId stream = kNone;
    /// It may also use whatever is attached globally, or to its stream.
    bool opaque = false;
    /// Each once.
    std::vector<AllocationId> arguments;
};

/// In no order. `ofEvent` is that of the process's AllocationList. Where no launch's arguments were
/// even tried, all are opaque.
std::vector<LaunchUse> listLaunchUses(const Trace& trace, ProcessId process,
                                      std::span<const AllocationId> ofEvent);

}  // namespace slicescope
