#pragma once

#include <span>
#include <vector>

#include "collector/agent/cupti/cupti.h"
#include "collector/wire/messages.h"

// The driver's calls that bear on memory. The runtime's calls lead to them.
namespace slicescope::agent {

/// What one call did to one range.
struct MemoryCall {
    MemoryEvent::Kind kind{};
    MemoryEvent::Detail detail{};
    std::uint64_t address = 0;
    std::uint64_t bytes = 0;
    /// Of a prefetch or a piece of advice; kNone for the host.
    std::uint32_t device = kNone;
    CUstream stream = nullptr;
    /// How a managed allocation starts.
    MemoryEvent::Detail attachment{};
    /// Pinned without a request to map it. Kernels can use it all the same, but most such memory is copied.
    bool isOnlyPinned = false;
};

struct LaunchCall {
    /// Null for a graph.
    CUfunction function = nullptr;
    CUstream stream = nullptr;
    void** parameters = nullptr;
    void** extra = nullptr;
};

/// OnDevice is for the calls that bear on device memory alone.
enum class MemoryRole {
    None,
    ContextCreation,
    Allocation,
    Release,
    Hint,
    Unloading,
    Launch,
    GraphLaunch,
    OnDevice
};

struct MemoryCallback {
    CUpti_CallbackId id = 0;
    MemoryRole role = MemoryRole::None;
    /// To such a function the null stream means the thread's own.
    bool isPerThread = false;
};

std::span<const MemoryCallback> memoryCallbacks();
/// Its role is None for any other function.
MemoryCallback memoryCallbackOf(CUpti_CallbackDomain domain, CUpti_CallbackId id);

/// Whether this is the moment to act on the call: before a release, after which another thread may be given
/// the address, and after any other that has succeeded.
bool takesEffect(const MemoryCallback& callback, const CUpti_CallbackData& call);
CUstream streamMeant(CUstream given, const MemoryCallback& callback);

/// For a Release, and for an Allocation or a Hint that has succeeded.
std::vector<MemoryCall> readMemoryCall(CUpti_CallbackId id, const void* parameters);
LaunchCall readLaunchCall(CUpti_CallbackId id, const void* parameters);

// CUPTI's own counters of unified memory.

/// Only once the driver is initialised, and before the kind is enabled.
CUptiResult configureMemoryCounters(const Cupti& cupti, std::uint32_t devices);

/// With CUPTI's times. Its kind is Unknown for a counter that is newer than we are.
wire::Memory readMemoryCounter(const CUpti_ActivityUnifiedMemoryCounter2& record);

}  // namespace slicescope::agent
