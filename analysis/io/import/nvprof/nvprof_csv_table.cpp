#include "analysis/io/import/nvprof/nvprof_csv_table.h"

#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <cmath>

#include "analysis/io/import/text_lines.h"

namespace slicescope::nvprof {
namespace {

using enum Column;
constexpr std::size_t kAbsent = std::string_view::npos;

// clang-format off
constexpr std::array<const char*, static_cast<std::size_t>(Count)> kTitles{
    "Start", "Duration", "Grid X", "Grid Y", "Grid Z", "Block X", "Block Y", "Block Z", "Registers Per Thread",
    "Static SMem", "Dynamic SMem", "Size", "SrcMemType", "DstMemType", "Device", "Context", "Stream",
    "Unified Memory", "Virtual Address", "Name", "Correlation_ID"};
// clang-format on

/// The power of ten that gives nanoseconds.
std::optional<int> decimalsOf(std::string_view unit) {
    constexpr std::array<std::string_view, 4> kUnits{"ns", "us", "ms", "s"};
    const auto* const found = std::ranges::find(kUnits, unit);
    return found == kUnits.end() ? std::nullopt : std::optional(3 * static_cast<int>(found - kUnits.begin()));
}

/// The power of two that gives bytes: nvprof's KB is a KiB.
std::optional<int> bitsOf(std::string_view unit) {
    constexpr std::array<std::string_view, 5> kUnits{"B", "KB", "MB", "GB", "TB"};
    const auto* const found = std::ranges::find(kUnits, unit);
    return found == kUnits.end() ? std::nullopt
                                 : std::optional(10 * static_cast<int>(found - kUnits.begin()));
}

/// Drops the marks between thousands, where they can be nothing else: spaces, the first of two kinds of
/// mark, and any mark before three digits of a count.
std::string withoutGrouping(std::string_view figure, bool isCount) {
    std::string plain(figure);
    std::erase_if(plain, [](char byte) { return byte == ' ' || byte == '\xC2' || byte == '\xA0'; });
    const std::size_t first = plain.find_first_of(".,");
    const std::size_t last = plain.find_last_of(".,");
    if (first != kAbsent && (plain[first] != plain[last] || (isCount && plain.size() - last == 4))) {
        std::erase(plain, char{plain[first]});
    }
    return plain;
}

}  // namespace

std::optional<CsvTable> CsvTable::withHeader(std::string_view line) {
    if (strcasestr(std::string(line).c_str(), kTitles[static_cast<std::size_t>(Duration)]) == nullptr) {
        return std::nullopt;
    }
    for (const char separator : {',', ';', '\t', '|'}) {
        const Fields titles = splitCsv(line, separator);
        CsvTable table;
        table.separator_ = separator;
        for (std::size_t column = 0; column < kTitles.size(); ++column) {
            const auto found = std::ranges::find_if(titles, [&](const std::string& title) {
                return strcasecmp(title.c_str(), kTitles.at(column)) == 0;
            });
            table.places_.at(column) = found == titles.end() ? kAbsent : found - titles.begin();
            table.width_ =
                found == titles.end() ? table.width_ : std::max(table.width_, table.places_.at(column) + 1);
        }
        const auto has = [&](Column column) { return !table.fieldOf(titles, column).empty(); };
        if (has(Start) && has(Duration) && has(Name) && has(Device) && (has(GridX) || has(Size))) {
            return table;
        }
    }
    return std::nullopt;
}

std::string_view CsvTable::fieldOf(const Fields& fields, Column column) const {
    const std::size_t place = places_.at(static_cast<std::size_t>(column));
    return place < fields.size() ? std::string_view(fields[place]) : std::string_view();
}

CsvTable::Line CsvTable::take(std::string_view line) {
    row_ = splitCsv(line, separator_);
    if (std::ranges::all_of(row_, &std::string::empty)) {
        return Line::Blank;
    }
    if (decimalsOf(text(Start)) && decimalsOf(text(Duration))) {
        units_ = row_;
        return Line::Units;
    }
    // A spreadsheet may leave out the empty fields at the end, but a cut leaves a quote open.
    const bool isWhole = !text(Name).empty() && std::ranges::count(line, '"') % 2 == 0;
    if (!isWhole || text(Start).find_first_of("0123456789") != 0) {
        return Line::Other;
    }
    if (units_.empty()) {
        throw BadRow("the row of units under nvprof's header is missing. Use the file as nvprof wrote it.");
    }
    if (row_.size() > std::max(width_, units_.size()) && !row_.back().empty()) {
        throw BadRow(
            "it has more fields than the header, as decimal commas or lost quotes would cause. Run nvprof "
            "with LC_ALL=C, and use the file as it wrote it.");
    }
    return Line::Row;
}

void CsvTable::refuse(Column column, std::string_view flaw) const {
    throw BadRow(
        fmt::format("its {}, \"{}\", {}. Use the file as nvprof wrote it, or save it with plain numbers.",
                    kTitles.at(static_cast<std::size_t>(column)), text(column).substr(0, 40), flaw));
}

std::optional<std::int64_t> CsvTable::number(Column column) const {
    std::string_view figure = text(column);
    if (figure.empty() || figure == "-") {
        return std::nullopt;
    }
    // A column that mixes sizes with counts has no unit of its own.
    const std::size_t suffix = figure.ends_with('B') ? figure.find_first_of("KMGTB") : kAbsent;
    const std::string_view unit = suffix == kAbsent ? fieldOf(units_, column) : figure.substr(suffix);
    std::string plain = withoutGrouping(figure.substr(0, suffix), unit.empty());
    if (const std::size_t comma = plain.find(','); comma != kAbsent) {
        if (separator_ == ',' && plain.size() - comma == 4 && !plain.starts_with('0')) {
            refuse(column, "may have a decimal comma or a thousands separator");
        }
        plain[comma] = '.';
    }
    const std::optional<int> bits = bitsOf(unit);
    constexpr int kSizeDecimals = 6;
    const auto value = parseScaled(plain, bits ? kSizeDecimals : decimalsOf(unit).value_or(0));
    if (!value || *value < 0) {
        refuse(column, "is no plain number");
    }
    constexpr double kLargest = 1e18;
    return bits ? std::llround(std::min(std::ldexp(static_cast<double>(*value) / 1e6, *bits), kLargest))
                : *value;
}

}  // namespace slicescope::nvprof
