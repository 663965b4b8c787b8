#pragma once

#include <filesystem>

#include "ui/common/document.h"

namespace slicescope {

// What the window has been told about a trace, and the command that would tell it the same.

Settings settingsOf(const Document& document);

/// What `PROCESS=` is for it: its name, which also fits other runs, unless only its pid tells it from the
/// others.
std::string optionNameOf(const Trace& trace, ProcessId process);

/// Exact, in the largest unit that it is a whole number of: `33ms`.
std::string optionTextOf(Nanos time);

/// With an empty name, frames are found again.
Settings withFrameMarker(const Document& document, ProcessId process, const std::string& name);

/// Where a trace came from.
struct Inputs {
    std::vector<std::filesystem::path> files;
    /// `--offset` and `--interval`, word by word.
    std::vector<std::string> options;
};

/// Quoted for a shell. The range is on the trace's clock, and the table may be empty.
std::string commandFor(const std::string& program, const Inputs& inputs, const Document& document, Span range,
                       const std::string& table);

}  // namespace slicescope
