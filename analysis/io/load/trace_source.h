#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "collector/events/events.h"

namespace slicescope {

struct TraceSource {
    std::filesystem::path path;
    /// Puts the file's start this long after the trace's, whatever its clock says.
    std::optional<Nanos> offset;
    /// The time between the lines of a log that has no timestamps.
    std::optional<Nanos> interval;
};

/// From the command line's files, each `--offset FILE=T`, and `--interval`. Throws Error if they disagree.
std::vector<TraceSource> sourcesOf(const std::vector<std::string>& files,
                                   const std::vector<std::string>& offsets = {},
                                   std::optional<Nanos> interval = std::nullopt);

}  // namespace slicescope
