#pragma once

#include <string>

#include "collector/probe/probe.h"

namespace slicescope {

struct ProbeArguments {
    probe::Options options;
    std::string format = "text";
    std::string output;
    bool force = false;
};

int runProbe(const ProbeArguments& arguments);

}  // namespace slicescope
