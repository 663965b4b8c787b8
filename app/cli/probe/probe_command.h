#pragma once

#include <string>

#include "app/cli/result_file.h"
#include "collector/probe/memory_probe.h"

namespace slicescope {

struct ProbeArguments {
    probe::Options options;
    bool memory = false;
    /// From probe::kBufferKindNames; all if empty.
    std::vector<std::string> kinds;
    std::string format = "text";
    OutputArguments output;
};

int runProbe(const ProbeArguments& arguments);

}  // namespace slicescope
