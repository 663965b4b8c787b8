#pragma once

#include <unistd.h>

#include <ctime>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <utility>

#include "tests/doubles/activity_buffers.h"
#include "tests/doubles/operation.h"
#include "tests/doubles/settings.h"

// What the stand-in CUPTI's functions share with its observer of the driver.
namespace slicescope::stand_in {

#ifdef STAND_IN_CUDA_10
inline constexpr bool kIsOld = true;
#else
inline constexpr bool kIsOld = false;
#endif

using Function = std::pair<CUpti_CallbackDomain, CUpti_CallbackId>;

inline std::uint64_t wallClock() {
    timespec time{};
    clock_gettime(CLOCK_REALTIME, &time);
    return time.tv_sec * 1'000'000'000ULL + time.tv_nsec;
}

/// What cuptiFinalize forgets.
struct Client {
    ActivityBuffers buffers;
    CUpti_CallbackFunc subscriber = nullptr;
    void* subscriberData = nullptr;
    CUpti_TimestampCallbackFunc now = wallClock;
    std::set<CUpti_ActivityKind> kinds;
    std::set<Function> recordedCalls;
    std::set<Function> excludedCalls;
    std::set<Function> callbacks;
    std::set<CUpti_ActivityUnifiedMemoryCounterKind> counters;
    bool hasStarted = false;
    bool systemThreadIds = false;
    /// From when the driver's kind is first enabled, whether it stays so or not.
    bool followsDriverCalls = false;
};

struct State : Client {
    std::mutex mutex;
    const pid_t owner = getpid();
    bool isFinalized = false;
    bool hasTracedGraph = false;
    std::uint32_t correlation = 0;
    std::size_t dropped = setting("STAND_IN_DROPPED", 0);
};

/// Never destroyed, because the agent flushes while the process exits. Hidden, or two copies of
/// the library would share it.
[[gnu::visibility("hidden")]] inline State& state = *new State;
[[gnu::visibility("hidden")]] inline thread_local bool isInExitCallback = false;

/// 0 for a kind that this release lacks.
std::size_t sizeOf(CUpti_ActivityKind kind);
void observe(const Operation& operation);
/// Emits the contexts or the streams that exist. The caller holds the mutex.
void dump(CUpti_ActivityKind kind);

}  // namespace slicescope::stand_in
