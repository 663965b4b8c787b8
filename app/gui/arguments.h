#pragma once

#include <span>
#include <stdexcept>

#include "analysis/table/analysis.h"

namespace slicescope {

struct GuiArguments {
    std::vector<std::string> files;
    /// Each is `FILE=TIME`.
    std::vector<std::string> offsets;
    std::optional<Nanos> interval;
    std::vector<std::string> comparedRuns;
    std::string screenshot;
    bool force = false;
    bool help = false;
    bool version = false;
    std::optional<Nanos> from;
    std::optional<Nanos> to;
    /// The window's width and height.
    std::optional<std::pair<int, int>> size;
    /// `light` or `dark`; empty for the one that was last chosen.
    std::string theme;
    AnalysisOptions analysis;
};

class UsageError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

extern const char* const kGuiHelp;

/// Takes the words after the program's name. Throws UsageError. It needs no Qt, since the arguments
/// decide whether Qt may look for a display.
GuiArguments parseGuiArguments(std::span<char* const> words);

}  // namespace slicescope
