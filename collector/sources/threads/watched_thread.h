#pragma once

#include "collector/base/monotonic_clock.h"
#include "collector/sources/threads/core_rivals.h"
#include "collector/sources/threads/perf_access.h"
#include "collector/sources/threads/python_watch.h"
#include "collector/sources/threads/stack_copier.h"
#include "collector/sources/threads/state_tracker.h"

namespace slicescope {

/// What the threads of one process share.
struct ThreadSetting {
    pid_t pid;
    const PerfAccess& perf;
    CoreRivals& rivals;
    PythonWatch& python;
    ProcessView& view;
};

/// Follows one thread of another process: by the kernel's log of its switches, or else by looking at /proc.
class WatchedThread {
public:
    WatchedThread(const ThreadSetting& setting, pid_t tid);

    /// As the process itself knows it.
    pid_t ownId() const { return ownId_; }

    /// A thread that calls CUDA is sampled asleep as often as running, since the GPU may be waiting for it.
    /// Without `takesStack`, only its states are followed.
    void look(bool callsCuda, bool takesStack, SeenThread& seen);
    void finish(Nanos time, SeenThread& seen);

private:
    struct Schedule {
        Nanos ran = 0;
        Nanos waited = 0;
        std::int64_t turns = 0;

        bool operator==(const Schedule&) const = default;
    };

    std::optional<Schedule> readSchedule() const;
    void readLog(std::vector<SeenSpan>& spans);
    void poll(Nanos now, std::vector<SeenSpan>& spans);
    SeenSample sampleAwake(Nanos now);
    /// Nothing if it has woken meanwhile.
    std::shared_ptr<const RawStack> lookAtSleep();
    bool isSleepWorthASample(Nanos now, bool callsCuda) const;
    void addPython(RawStack& stack, const PythonWatch::Positions& before);

    const ThreadSetting& setting_;
    const pid_t tid_;
    const std::string folder_;
    const pid_t ownId_;
    OpenFile scheduleFile_;
    std::optional<SwitchLog> log_;
    std::optional<StackCopier> copier_;
    StateTracker states_;
    Schedule schedule_;
    std::string name_;

    /// The present sleep's stack, once it has been looked at.
    std::shared_ptr<const RawStack> sleep_;
    Nanos sampledAt_ = 0;
    Nanos namedAt_ = 0;
    Nanos copierTriedAt_ = 0;
    // Without a log.
    Nanos polledAt_ = 0;
    Nanos activeAt_ = monotonicNow();
    /// Time that it has waited for a core, and that no look has been counted as.
    Nanos uncountedWait_ = 0;
};

}  // namespace slicescope
