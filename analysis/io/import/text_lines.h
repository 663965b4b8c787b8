#pragma once

#include <cstdint>
#include <istream>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace slicescope {

/// Reads a line of a log. A serial console may end its lines with a carriage return alone, and a power cut
/// leaves runs of zeros. Of a line that is longer than `longest`, one byte more is kept.
inline bool nextLine(std::istream& stream, std::string& text, std::size_t longest) {
    text.clear();
    std::streambuf& bytes = *stream.rdbuf();
    int byte = bytes.sbumpc();
    for (; byte != EOF && byte != '\n' && byte != '\r'; byte = bytes.sbumpc()) {
        if (byte != 0 && text.size() <= longest) {
            text += static_cast<char>(byte);
        }
    }
    if (byte == '\r' && bytes.sgetc() == '\n') {
        bytes.sbumpc();
    }
    stream.setstate(byte == EOF ? std::ios::eofbit : std::ios::goodbit);
    return byte != EOF || !text.empty();
}

/// Without any of those bytes at either end.
inline std::string_view trimmed(std::string_view text, std::string_view bytes) {
    text.remove_prefix(std::min(text.find_first_not_of(bytes), text.size()));
    return text.substr(0, text.find_last_not_of(bytes) + 1);
}

/// Without blanks and no-break spaces at either end.
inline std::string_view trimmed(std::string_view text) {
    constexpr std::string_view kNoBreak = "\xC2\xA0";
    for (std::size_t before = 0; before != text.size();) {
        before = text.size();
        text = trimmed(text, " \t");
        text.remove_prefix(text.starts_with(kNoBreak) ? kNoBreak.size() : 0);
        text.remove_suffix(text.ends_with(kNoBreak) ? kNoBreak.size() : 0);
    }
    return text;
}

/// The fields of one line, without their quotes and padding.
std::vector<std::string> splitCsv(std::string_view line, char separator);

/// Reads `-1.25` or `4e-05` times ten to the power of `decimals`, rounded, with no detour through floating
/// point. Empty unless all of the text is a number, and the result is below 10^17.
std::optional<std::int64_t> parseScaled(std::string_view text, int decimals);

}  // namespace slicescope
