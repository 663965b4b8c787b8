#pragma once

#include <string>

namespace slicescope {

/// What perf_event_open allows this process.
struct PerfAccess {
    /// Empty if it may watch its user's threads. Otherwise the cause and the remedy.
    std::string whyNotThreads;
    bool seesKernel = false;
    bool seesWholeCpus = false;

    static PerfAccess find();
};

}  // namespace slicescope
