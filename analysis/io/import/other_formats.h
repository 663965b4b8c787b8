#pragma once

#include <optional>
#include <string_view>

// Formats that are known, but not read. Each function takes the first bytes of a file, and completes
// "FILE is" with what it is and the command that gives a file to read.
namespace slicescope {

/// For a Chrome trace. Empty unless a tool other than the PyTorch profiler wrote it.
std::optional<std::string_view> explainOtherChromeTrace(std::string_view head);

/// For a file of no format that is read.
std::optional<std::string_view> explainOtherOutput(std::string_view head);

inline constexpr std::string_view kOtherNvprofOutput =
    "output of nvprof, but has no GPU trace as CSV. Record with: nvprof -o run.nvvp COMMAND, or with: nvprof "
    "--print-gpu-trace --csv --log-file trace.csv COMMAND";

}  // namespace slicescope
