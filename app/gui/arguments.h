#pragma once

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

    std::optional<Nanos> from;
    std::optional<Nanos> to;
    /// The window's width and height.
    std::optional<std::pair<int, int>> size;
    /// `light` or `dark`; empty for the one that was last chosen.
    std::string theme;
    AnalysisOptions analysis;
    std::vector<std::int64_t> pids;
    std::string table;
    /// If it is named, the report is written there too.
    std::string output;
    std::string format;
};

class UsageError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Unset if they ask for the help or the version, which is then printed. Throws UsageError. It needs no Qt,
/// since the arguments decide whether Qt may look for a display.
std::optional<GuiArguments> parseGuiArguments(int argc, char** argv);

}  // namespace slicescope
