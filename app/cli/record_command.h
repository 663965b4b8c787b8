#pragma once

#include <string>
#include <vector>

namespace slicescope {

struct RecordArguments {
    /// A program and its arguments.
    std::vector<std::string> command;
    std::vector<std::string> shellCommands;
    std::string output;
    bool force = false;
    std::string cupti;
};

int runRecord(const RecordArguments& arguments);

}  // namespace slicescope
