#pragma once

#include <string>
#include <vector>

#include "app/cli/capture/capture.h"
#include "app/cli/result_file.h"

namespace slicescope {

struct RecordArguments {
    /// A program and its arguments.
    std::vector<std::string> command;
    std::vector<std::string> shellCommands;
    CaptureArguments capture;
    OutputArguments output;
};

int runRecord(const RecordArguments& arguments);

}  // namespace slicescope
