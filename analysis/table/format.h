#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/table/table.h"
#include "collector/events/catalog.h"

// Figures for people. Nothing here depends on the locale.
namespace slicescope {

/// Three significant digits: `79.0 µs`, `2.17 ms`.
std::string formatDuration(Nanos duration);
/// `12,345`
std::string formatCount(std::int64_t count);
/// `1 kernel`, `12,345 kernels`. The plural defaults to the noun with an s.
std::string counted(std::int64_t count, std::string_view noun, std::string_view plural = {});
/// Powers of 1024: `4.00 KiB`.
std::string formatBytes(std::int64_t bytes);
/// Three significant digits: `41.2 mJ`, `5.14 W`.
std::string formatJoules(double joules);
std::string formatWatts(double watts);
std::string formatPercent(double fraction);
/// `+12%`
std::string formatChange(double fraction);
/// `0x7f3a40000000`
std::string formatAddress(std::uint64_t address);
/// `a`, `a and b`, `a, b and c`, and beyond six, `a, b, c, d, e and 7 more`.
std::string listed(const std::vector<std::string>& items);
/// Its message, and how often it happened if more than once.
std::string describeProblem(const Problem& problem);
/// Changes only a first letter from a to z.
std::string capitalised(std::string text);

/// Times count from `origin`, the trace's start.
std::string formatCell(const Cell& cell, Unit unit, Nanos origin);
std::string formatCell(const Cell& cell, const Column& column, Nanos origin);
/// A cell as people see it.
std::string shownCell(const Table& table, const Row& row, std::size_t column, Nanos origin);

// Measuring and cutting valid UTF-8. A wide character, as in Chinese, counts as the two columns that it
// fills.

inline bool startsCharacter(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80; }

std::size_t charactersIn(std::string_view text);
std::string_view firstCharacters(std::string_view text, std::size_t count);

/// Cuts a longer text to that many characters, the last of them an ellipsis.
std::string elided(std::string_view text, std::size_t mostCharacters);

/// Where the next word ends. A figure is not parted from its unit.
std::size_t wordEnd(std::string_view text);

struct KernelName {
    std::string brief;
    std::string full;
};

/// For each kernel, a mark that tells it from others of the same brief name, such as ` [128]`: a word of its
/// full name, or a number where no word does. Empty for a kernel that has no namesake.
std::vector<std::string> markNamesakes(std::span<const KernelName> kernels);

}  // namespace slicescope
