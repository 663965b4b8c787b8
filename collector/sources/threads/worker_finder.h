#pragma once

#include <sys/types.h>

#include <map>
#include <set>
#include <vector>

#include "collector/events/nanos.h"

namespace slicescope {

/// Finds the descendants of traced processes that work for them, such as a data loader's. A Jetson's kernel
/// has no list of a task's children, so it goes through all processes.
class WorkerFinder {
public:
    struct Worker {
        pid_t pid;
        pid_t ancestor;
    };

    /// Each is given once, when it has been seen to use some CPU. It looks only now and then.
    std::vector<Worker> findNew(const std::set<pid_t>& traced);

private:
    struct Seen {
        /// 0 for a stranger, and once it has been given.
        pid_t ancestor = 0;
        std::int64_t firstTicks = 0;
    };

    std::map<pid_t, Seen> seen_;
    std::set<pid_t> traced_;
    Nanos nextSearch_ = 0;
};

}  // namespace slicescope
