#pragma once

#include "collector/events/events.h"

// The times by which the analyses tell what is normal for a machine from what is a flaw. They suit the H100
// and H200 servers on which the analyses were checked, and are the first to look at if a board's results are
// off.
namespace slicescope::machine {

// The host

/// How long a spinning thread takes to notice that the GPU has finished.
inline constexpr Nanos kNoticeWhileSpinning = 5000;
/// A thread that spins never takes this long, so one that does has slept.
inline constexpr Nanos kLateAfterSleep = 30'000;
/// One that is not known to sleep may also be this slow for other reasons, such as a slow core.
inline constexpr Nanos kLateWhileSpinning = 100'000;
/// What a call takes that has nothing to wait for.
inline constexpr Nanos kPlainCall = 5000;
/// A launch or a copy that takes this long was held up: by a full queue, or by pageable memory.
inline constexpr Nanos kHeldUpCall = 100'000;
/// A host that is away for longer than this is late, and not merely slow to launch.
inline constexpr Nanos kLongestLaunchGap = 250'000;

// From a launch to its work

/// The least time in which launched work starts on an idle GPU.
inline constexpr Nanos kQuickestStart = 5000;
/// Work that starts this soon after its launch was not in the queue yet when the GPU ran dry.
inline constexpr Nanos kOnItsWay = 8000;
/// A wait up to this long is the time that the GPU needs to start anything.
inline constexpr Nanos kStartLatency = 25'000;
/// And up to this long, where the GPU had been idle or the trace shows no other cause.
inline constexpr Nanos kSlowStart = 100'000;
/// This long after its launch, work has reached the GPU.
inline constexpr Nanos kSurelyQueued = 100'000;
/// What remains between two kernels that were queued in good time, and between two of a graph.
inline constexpr Nanos kBetweenQueuedKernels = 1000;
inline constexpr Nanos kGapInAGraph = 100;

// What tracing costs

/// What a program loses for each nanosecond that the agent spends on its thread, since its caches go cold
/// too.
inline constexpr double kCostOfAgentTime = 1.55;
/// What CUPTI adds to a launch, as a share of the time that a traced launch takes on that host.
inline constexpr double kCuptiCostOfALaunch = 0.44;
/// The same for every call of any kind, where CUPTI was turned on in a running program.
inline constexpr double kCuptiCostOfACall = 0.055;

// Switches and faults

/// Far below any context switch: on H100 and H200, edges of time-sliced processes are never closer than 139
/// µs.
inline constexpr Nanos kFasterThanAnySwitch = 10'000;
/// Work of two processes that comes this close ran side by side: no switch is as quick.
inline constexpr Nanos kSideBySide = 20'000;
/// Only bounds what is charged where the GPU's own switch cost is unknown.
inline constexpr Nanos kUsualSwitch = 100'000;
/// Two switches and a rival's stay do not fit into less, so a shorter silence hides nobody.
inline constexpr Nanos kShortestAbsence = 200'000;
/// Where faults are not recorded, a pause up to this long between two migrations is the service of one.
inline constexpr Nanos kLongestFaultService = 200'000;

// Clocks

/// How far the GPU's timer may put a kernel's duration off.
inline constexpr Nanos kTimerError = 2000;
/// How far the times of two records may contradict their order.
inline constexpr Nanos kClockSlack = 5000;
/// How far a kernel's edge may lie outside the recorded stay that it belongs to.
inline constexpr Nanos kSwitchClockError = 50'000;

}  // namespace slicescope::machine
