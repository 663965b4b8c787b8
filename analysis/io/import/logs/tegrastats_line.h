#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/io/import/logs/timestamp.h"
#include "collector/events/catalog.h"

namespace slicescope::tegrastats {

struct Reading {
    Quantity quantity = Quantity::Unknown;
    std::string name;
    /// In a Sample's unit. Empty for a sensor that is offline.
    std::optional<std::int64_t> value;
};

/// When a line was written.
struct Stamps {
    /// tegrastats' own, since JetPack 5.
    std::optional<Timestamp> own;
    /// What a script put before or after the line.
    std::optional<Timestamp> added;
};

struct Line {
    Stamps stamps;
    std::vector<Reading> readings;
};

/// Empty if tegrastats did not write it. Words that are not understood are passed over.
std::optional<Line> parseLine(std::string_view text);

}  // namespace slicescope::tegrastats
