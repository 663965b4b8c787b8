#pragma once

#include <optional>
#include <string>
#include <vector>

#include "app/cli/result_file.h"

// --host and `fetch`. Each returns the exit status.
namespace slicescope {

struct HostArguments {
    std::string host;
    bool sudo = false;
    std::string folder;
    std::vector<std::string> variables;
    /// The whole command line, but for the program's name.
    std::vector<std::string> typed;
};

/// Runs the command line on the host. The file of `output` is empty if the command makes none.
int runOnHost(const HostArguments& arguments, const OutputArguments& output);

struct FetchArguments {
    std::string host;
    std::string job;
    bool stops = false;
    OutputArguments output;
};

int runFetch(const FetchArguments& arguments);

}  // namespace slicescope
