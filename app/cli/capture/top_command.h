#pragma once

#include "app/cli/capture/capture.h"

namespace slicescope {

struct TopArguments {
    /// Pids and names; empty for every CUDA process.
    std::vector<std::string> targets;
    bool yes = false;
    std::string format = "text";
    CaptureArguments capture;
};

int runTop(const TopArguments& arguments);

}  // namespace slicescope
