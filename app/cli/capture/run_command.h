#pragma once

#include <string>
#include <vector>

namespace slicescope {

struct RunArguments {
    std::vector<std::string> command;
    bool tracksMemory = false;
    std::string cupti;
};

/// `slicescope run`. Returns only if there is no command.
int runDormant(const RunArguments& arguments);

}  // namespace slicescope
