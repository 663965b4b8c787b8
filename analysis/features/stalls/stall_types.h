#pragma once

#include "analysis/features/frames/pacing.h"
#include "analysis/features/frames/work.h"

namespace slicescope {

using frames::WorkId;

/// Why none of a process's kernels was running.
enum class GapCause : std::uint8_t {
    SyncWakeup,
    HostLate,
    LaunchBound,
    PageableCopy,
    ImplicitSync,
    Sync,
    Copy,
    Event,
    Rival,
    UntracedRival,
    Migration,
    ModuleLoad,
    Profiler,
    Dispatch,
    Headroom,
    SetUp,
    Paused,
    Unknown,
};
inline constexpr std::size_t kGapCauses = static_cast<std::size_t>(GapCause::Unknown) + 1;

/// A stretch of idle time with one cause.
struct Gap {
    Nanos start = 0;
    Nanos end = 0;
    /// The work that runs in it, or else the next to start; kNone after the last.
    WorkId work = kNone;
    /// For a host that was late, the innermost NVTX range that it was in; 0 for none.
    StringId range = 0;
    GapCause cause = GapCause::Unknown;
};

/// What kept a kernel or a copy from starting.
enum class HoldCause : std::uint8_t {
    /// It started as soon as it was launched.
    None,
    OwnStream,
    Event,
    DefaultStream,
    PageableCopy,
    ImplicitSync,
    CopyEngine,
    FullSms,
    Queue,
    Rival,
    Unknown,
};
inline constexpr std::size_t kHoldCauses = static_cast<std::size_t>(HoldCause::Unknown) + 1;

struct Hold {
    /// When it could have started, but for this cause.
    Nanos ready = 0;
    WorkId work = 0;
    /// kNone if it is not the process's own work, or is unknown.
    WorkId blocker = kNone;
    HoldCause cause = HoldCause::None;
    /// Recorded streams, events or channels tie it to the blocker, and not timing alone.
    bool isRecorded = false;
};

/// The shape of a process's run.
struct Rhythm {
    /// From its first frame after warming up to its last. With no frames, its kernels but for the few that
    /// set-up and tear-down leave far apart from the rest.
    Span steady;
    /// When it was waiting for its clock.
    SpanSet rests;
    /// That of its main series.
    Pace pace;
};

struct GpuProcessStalls {
    Rhythm rhythm;
    /// Sorted by work. Leaves out what was not held, or only by its own stream, which is most.
    std::vector<Hold> holds;
};

/// From when on the GPU had the work. A kernel can begin before its launch returns, and a copy can end.
inline Nanos submittedAt(const frames::Work& work) {
    return work.isKernel && work.call != nullptr ? std::min(work.call->end, work.span.start)
                                                 : work.launched();
}

}  // namespace slicescope
