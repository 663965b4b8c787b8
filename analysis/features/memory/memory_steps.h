#pragma once

#include "analysis/features/memory/launch_uses.h"

namespace slicescope {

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
