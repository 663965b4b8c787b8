#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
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

/// Reads `33ms` or `1.5s`. Only 0 may come without a unit.
std::optional<Nanos> parseDuration(std::string_view text);

/// Reads an option's time. Throws Error, for the caller to add the option's name, unless it is at least
/// `least`.
Nanos requireDuration(const std::string& text, Nanos least);

/// Reads `[PROCESS=]TIME` into its two parts. Throws Error as requireDuration() does.
std::pair<Nanos, std::string> requireDeadline(const std::string& text);

}  // namespace slicescope
