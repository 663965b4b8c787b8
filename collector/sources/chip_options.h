#pragma once

#include <chrono>
#include <optional>
#include <string>

namespace slicescope {

struct ChipOptions {
    /// 0 for no samples. Unless it is given, it is 100 ms, or more where that would cost over 0.8% of a core.
    std::optional<std::chrono::nanoseconds> samplePeriod;
    bool usesCtxsw = true;
    /// For a display of the GPU's users, which needs only the switches and the load beside them.
    bool isLive = false;
    /// Put before every path of /sys, /proc, /dev, /etc and /var.
    std::string root;
};

}  // namespace slicescope
