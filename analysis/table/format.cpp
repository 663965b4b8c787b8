#include "analysis/table/format.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "analysis/table/terms.h"

namespace slicescope {
namespace {

using Units = std::initializer_list<std::string_view>;
const Units kTimeUnits{"ns", "µs", "ms", "s"};
const Units kSizeUnits{"B", "KiB", "MiB", "GiB", "TiB"};

template <class Amount>
std::string inLargestUnit(Amount amount, double step, Units units, bool precise = false) {
    auto value = static_cast<double>(amount);
    const auto* unit = units.begin();
    for (; std::abs(value) >= 999.5 && unit + 1 != units.end(); ++unit) {
        value /= step;
    }
    if (precise) {
        return fmt::format("{:.7g} {}", value, *unit);
    }
    const double size = std::abs(value);
    const int decimals = unit == units.begin() || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2;
    return fmt::format("{:.{}f} {}", value, decimals, *unit);
}

}  // namespace

std::string formatDuration(Nanos duration) { return inLargestUnit(duration, 1000, kTimeUnits); }

std::string formatBytes(std::int64_t bytes) { return inLargestUnit(bytes, 1024, kSizeUnits); }

std::string formatJoules(double joules) { return inLargestUnit(joules * 1e6, 1000, {"µJ", "mJ", "J", "kJ"}); }

std::string formatWatts(double watts) { return inLargestUnit(watts * 1e3, 1000, {"mW", "W", "kW"}); }

std::string formatCount(std::int64_t count) {
    std::string digits = std::to_string(count);
    for (auto at = std::ssize(digits) - 3; at > (count < 0 ? 1 : 0); at -= 3) {
        digits.insert(at, 1, ',');
    }
    return digits;
}

std::string counted(std::int64_t count, std::string_view noun, std::string_view plural) {
    const std::string many = plural.empty() ? std::string(noun) + "s" : std::string(plural);
    return fmt::format("{} {}", formatCount(count), count == 1 ? noun : many);
}

std::string formatPercent(double fraction) {
    const double size = std::abs(fraction);
    // What rounds to zero has no sign.
    return fmt::format("{:.{}f}%", 100 * (size < 0.0005 ? size : fraction),
                       size > 0 && size < 0.0995 ? 1 : 0);
}

std::string formatChange(double fraction) {
    return (fraction >= 0.0005 ? "+" : "") + formatPercent(fraction);
}

std::string formatAddress(std::uint64_t address) { return fmt::format("{:#x}", address); }

std::string listed(const std::vector<std::string>& items) {
    constexpr std::size_t kMost = 6;
    if (items.size() < 2) {
        return items.empty() ? "" : items.front();
    }
    const std::size_t leading = std::min(items.size(), kMost) - 1;
    return fmt::format("{} and {}", fmt::join(std::span(items).first(leading), ", "),
                       items.size() > kMost ? fmt::format("{} more", items.size() - leading) : items.back());
}

std::string describeProblem(const Problem& problem) {
    return problem.message + (problem.count > 1 ? " (" + formatCount(problem.count) + ")" : "");
}

std::string capitalised(std::string text) {
    if (!text.empty() && text.front() >= 'a' && text.front() <= 'z') {
        text.front() = static_cast<char>(text.front() - 'a' + 'A');
    }
    return text;
}

std::string formatCell(const Cell& cell, Unit unit, Nanos origin) {
    if (const auto* text = std::get_if<std::string>(&cell)) {
        return *text;
    }
    if (const auto* truth = std::get_if<bool>(&cell)) {
        return *truth ? "yes" : "no";
    }
    if (const auto* real = std::get_if<double>(&cell)) {
        switch (unit) {
            case Unit::Fraction: return formatPercent(*real);
            case Unit::Joules: return formatJoules(*real);
            case Unit::Watts: return formatWatts(*real);
            default: return fmt::format("{:.1f}", *real);
        }
    }
    const auto* number = std::get_if<std::int64_t>(&cell);
    if (number == nullptr) {
        return "unknown";
    }
    switch (unit) {
        case Unit::Duration: return formatDuration(*number);
        case Unit::Time: return fmt::format("{:.6f} s", static_cast<double>(*number - origin) / 1e9);
        case Unit::Bytes: return formatBytes(*number);
        case Unit::PreciseDuration: return inLargestUnit(*number, 1000, kTimeUnits, true);
        case Unit::PreciseBytes: return inLargestUnit(*number, 1024, kSizeUnits, true);
        case Unit::Count: return formatCount(*number);
        default: return std::to_string(*number);
    }
}

std::string formatCell(const Cell& cell, const Column& column, Nanos origin) {
    const bool doesNotApply = !column.ifEmpty.empty() && std::holds_alternative<std::monostate>(cell);
    return doesNotApply ? std::string(column.ifEmpty) : formatCell(cell, column.unit, origin);
}

std::string shownCell(const Table& table, const Row& row, std::size_t column, Nanos origin) {
    const auto own = table.shownCell != nullptr ? table.shownCell(table, row, column) : std::nullopt;
    if (own) {
        return *own;
    }
    const auto* const id = std::get_if<std::string>(&row.cells[column]);
    return id != nullptr && table.columns[column].holdsCause()
               ? std::string(causeOf(*id).title)
               : formatCell(row.cells[column], table.columns[column], origin);
}

}  // namespace slicescope
