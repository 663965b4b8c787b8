#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "collector/base/error.h"

namespace slicescope::nvprof {

/// Names the cause and the remedy, but not the file or the line.
class BadRow : public Error {
public:
    using Error::Error;
};

enum class Column : std::uint8_t {
    // clang-format off
    Start, Duration, GridX, GridY, GridZ, BlockX, BlockY, BlockZ, Registers, StaticShared, DynamicShared,
    Size, SourceMemory, DestinationMemory, Device, ContextNumber, StreamNumber, UnifiedMemory, Address, Name, Correlation,
    Count,
    // clang-format on
};

/// The table of `nvprof --print-gpu-trace --csv`, as nvprof or a spreadsheet saves it. Its columns depend on
/// the version and on what the program did, and their units on the values.
class CsvTable {
public:
    /// Empty unless the line is its header.
    static std::optional<CsvTable> withHeader(std::string_view line);

    enum class Line : std::uint8_t { Blank, Units, Row, Other };
    /// Makes it the current row. Throws BadRow for a row that comes before the units.
    Line take(std::string_view line);

    /// Empty if the table lacks the column.
    std::string_view text(Column column) const { return fieldOf(row_, column); }
    /// In nanoseconds or bytes, if it has a unit. Empty if it is blank. Throws BadRow if it is no number, or
    /// could mean two.
    std::optional<std::int64_t> number(Column column) const;

private:
    using Fields = std::vector<std::string>;

    std::string_view fieldOf(const Fields& fields, Column column) const;
    [[noreturn]] void refuse(Column column, std::string_view flaw) const;

    char separator_ = ',';
    std::array<std::size_t, static_cast<std::size_t>(Column::Count)> places_{};
    std::size_t width_ = 0;
    Fields units_;
    Fields row_;
};

}  // namespace slicescope::nvprof
