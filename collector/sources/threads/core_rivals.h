#pragma once

#include <deque>

#include "collector/sources/threads/observations.h"
#include "collector/sources/threads/switch_log.h"

namespace slicescope {

/// Tells who had the core that a thread was waiting for. It looks at other programs only once that happens.
class CoreRivals {
public:
    explicit CoreRivals(bool seesWholeCpus) : seesWholeCpus_(seesWholeCpus) {}

    /// Once for each round of samples.
    void catchUp();
    /// The thread that had that CPU for most of a wait that has just ended. It takes privilege.
    Rival during(const SeenSpan& wait);
    /// For a thread that is waiting now: one that /proc shows to be busy on that CPU.
    Rival now(pid_t waiter, std::uint32_t cpu);

private:
    struct Core {
        Nanos waited = 0;
        std::optional<SwitchLog> log;
        /// Its latest changes of hands.
        std::deque<CpuSwitch> handOvers;
    };

    void readLog(Core& core);
    void findBusyThreads();
    Rival named(pid_t pid, pid_t tid);

    bool seesWholeCpus_;
    std::map<std::uint32_t, Core> cores_;
    /// By thread: its process, and when it was last seen to be busy.
    std::map<pid_t, std::pair<pid_t, Nanos>> busy_;
    Nanos nextSearch_ = 0;
    std::map<pid_t, std::string> names_;
};

}  // namespace slicescope
