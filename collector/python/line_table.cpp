#include "collector/python/line_table.h"

#include <algorithm>
#include <limits>

namespace slicescope::python {
namespace {

/// Each pair has a step in the bytecode and one in the lines. Until 3.9 the line changes after that bytecode,
/// and in 3.10 for it.
std::int64_t linesInPairs(std::string_view table, bool isLineFirst, std::int64_t offset) {
    constexpr int kNoLine = -128;
    std::int64_t lines = 0;
    std::int64_t reached = 0;
    for (; table.size() >= 2 && reached <= offset; table.remove_prefix(2)) {
        reached += static_cast<std::uint8_t>(table[0]);
        const int byte = static_cast<std::uint8_t>(table[1]);
        const int step = byte < 128 ? byte : byte - 256;
        lines += (isLineFirst ? step != kNoLine : reached <= offset) ? step : 0;
    }
    return lines;
}

/// Six bits to a byte, the lowest first, and the sign in the lowest of all.
std::int64_t signedVarint(std::string_view bytes) {
    std::uint64_t value = 0;
    for (unsigned shift = 0; const char byte : bytes.substr(0, 6)) {
        value |= std::uint64_t{static_cast<std::uint8_t>(byte) & 0x3FU} << shift;
        shift += 6;
        if ((static_cast<std::uint8_t>(byte) & 0x40U) == 0) {
            break;
        }
    }
    return static_cast<std::int64_t>(value >> 1U) * ((value & 1U) != 0 ? -1 : 1);
}

/// Only an entry's first byte has the top bit. It holds the entry's form, and how many instructions it
/// covers.
std::int64_t linesInEntries(std::string_view table, std::int64_t offset) {
    enum Form : unsigned { SameLine = 10, TwoLinesOn = 12, NoColumns = 13, Long = 14 };
    std::int64_t lines = 0;
    std::int64_t reached = 0;
    for (; !table.empty() && reached <= offset; table.remove_prefix(1)) {
        if (const unsigned head = static_cast<std::uint8_t>(table[0]); head >= 0x80) {
            reached += std::int64_t{2} * ((head & 7U) + 1);
            const unsigned form = head >> 3U & 15U;
            if (form == NoColumns || form == Long) {
                lines += signedVarint(table.substr(1));
            } else if (form >= SameLine && form <= TwoLinesOn) {
                lines += form - SameLine;
            }
        }
    }
    return lines;
}

}  // namespace

int lineAt(std::string_view table, int minor, int firstLine, std::int64_t offset) {
    const std::int64_t lines =
        minor > 10 ? linesInEntries(table, offset) : linesInPairs(table, minor == 10, offset);
    return static_cast<int>(std::clamp<std::int64_t>(firstLine + lines, 0, std::numeric_limits<int>::max()));
}

}  // namespace slicescope::python
