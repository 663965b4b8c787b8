#pragma once

#include <set>

#include "collector/sources/threads/watched_thread.h"

namespace slicescope {

/// Follows the threads of another process as they come and go, and its code as that is loaded.
class WatchedProcess {
public:
    /// `period` is the mean time between two rounds that take stacks.
    WatchedProcess(pid_t pid, Nanos period, const PerfAccess& perf, CoreRivals& rivals);
    WatchedProcess(const WatchedProcess&) = delete;
    WatchedProcess& operator=(const WatchedProcess&) = delete;

    void followCode();
    /// `callers` are the threads that call CUDA, by the process's own ids.
    void look(const std::set<pid_t>& callers, bool takesStacks);
    /// Ends each thread's span, and lets go of the threads until the next look.
    void pause();
    void countLostSamples(std::int64_t count) { view_.lostSamples += count; }
    bool isAlive() const { return !threads_.empty(); }
    Harvest take();

private:
    void followThreads();

    pid_t pid_;
    ProcessView view_;
    PythonWatch python_{pid_};
    ThreadSetting setting_;
    OpenFile tasks_;
    /// By our id for each. The agent's own are null.
    std::map<pid_t, std::unique_ptr<WatchedThread>> threads_;
    std::map<pid_t, SeenThread> seen_;
    Nanos listedAt_ = 0;
    std::string codeSize_;
    Nanos nextMap_ = 0;
};

}  // namespace slicescope
