#pragma once

#include "analysis/features/memory/memory_types.h"
#include "analysis/model/trace.h"

namespace slicescope {

/// Sizes from a file are cut to a TiB, so that those of a damaged one do not overflow a sum.
inline constexpr std::int64_t kMostBytes = std::int64_t{1} << 40;

inline std::int64_t amountOf(const MemoryEvent& event) {
    return std::clamp<std::int64_t>(event.amount, 0, kMostBytes);
}

struct AllocationList {
    /// Without their counts of launches.
    std::vector<Allocation> allocations;
    /// For each event, the allocation that held its address at its time, or kNone.
    std::vector<AllocationId> ofEvent;
};

/// Replays one process's memory events. `whole` is the trace's span.
AllocationList listAllocations(std::span<const MemoryEvent> events, Span whole);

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

/// Something that may move an allocation between CPU and GPU.
struct MemoryStep {
    /// In the order that steps of one instant are taken.
    enum class Type : std::uint8_t { Sync, Event, Launch, Release };

    Nanos time = 0;
    Type type = Type::Event;
    /// Into the process's calls, its memory events, the launches or the allocations.
    std::size_t index = 0;
    /// Of a sync: from when it had no more work of the GPU to wait for.
    Nanos since = 0;

    auto operator<=>(const MemoryStep&) const = default;
};

/// In the order that they take effect.
std::vector<MemoryStep> stepsOf(const Trace& trace, ProcessId process, std::span<const LaunchUse> launches,
                                std::span<const Allocation> allocations);

}  // namespace slicescope
