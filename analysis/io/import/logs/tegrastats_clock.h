#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "analysis/io/import/logs/tegrastats_line.h"

namespace slicescope::tegrastats {

/// What tells when a line of samples was written.
struct LineTime {
    Stamps stamps;
    /// On a line of its own, after the samples before.
    std::optional<Timestamp> above;
};

struct Timing {
    /// Those that have a time: all, but for the few that lack a stamp among lines that have one.
    std::vector<std::size_t> lines;
    /// Distinct and rising, for each of those.
    std::vector<Nanos> times;
    bool usesStampLines = false;
};

/// By the stamps on the lines, or else by those between them and the one `below` the last, or else by the
/// interval, or else by tegrastats' default. The catalog is told what the times rest on.
Timing timeLines(std::span<const LineTime> lines, std::optional<Timestamp> below,
                 std::optional<Nanos> interval, const std::filesystem::path& log, Catalog& catalog);

}  // namespace slicescope::tegrastats
