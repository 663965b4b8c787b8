#include "analysis/io/import/text_lines.h"

#include <algorithm>
#include <charconv>
#include <string>

namespace slicescope {
namespace {

/// Takes an exponent off the end of the text.
std::optional<std::int16_t> takeExponent(std::string_view& text) {
    std::int16_t exponent = 0;
    const std::size_t mark =
        std::ranges::find_if(text, [](char byte) { return byte == 'e' || byte == 'E'; }) - text.begin();
    if (mark == text.size()) {
        return exponent;
    }
    std::string_view tail = text.substr(mark + 1);
    tail.remove_prefix(tail.starts_with('+') ? 1 : 0);
    text = text.substr(0, mark);
    const auto [end, failure] = std::from_chars(tail.begin(), tail.end(), exponent);
    return failure == std::errc() && end == tail.end() ? std::optional(exponent) : std::nullopt;
}

}  // namespace

std::vector<std::string> splitCsv(std::string_view line, char separator) {
    std::vector<std::string> fields(1);
    bool isQuoted = false;
    for (std::size_t at = 0; at < line.size(); ++at) {
        if (isQuoted && line.substr(at).starts_with("\"\"")) {
            fields.back() += line[++at];
        } else if (line[at] == '"') {
            isQuoted = !isQuoted;
        } else if (line[at] == separator && !isQuoted) {
            fields.emplace_back();
        } else {
            fields.back() += line[at];
        }
    }
    for (std::string& field : fields) {
        field = std::string(trimmed(field));
    }
    return fields;
}

std::optional<std::int64_t> parseScaled(std::string_view text, int decimals) {
    constexpr std::int64_t kLimit = 100'000'000'000'000'000;
    const bool negative = text.starts_with('-');
    text.remove_prefix(negative ? 1 : 0);
    const auto exponent = takeExponent(text);
    const std::int64_t point = std::ranges::find(text, '.') - text.begin();
    const std::int64_t digits = std::ssize(text) - (point < std::ssize(text) ? 1 : 0);
    if (!exponent || digits == 0 ||
        std::ranges::count_if(text, [](char byte) { return byte >= '0' && byte <= '9'; }) != digits) {
        return std::nullopt;
    }
    const auto digitAt = [&](std::int64_t at) {
        return at >= 0 && at < digits ? text[at + (at >= point ? 1 : 0)] - '0' : 0;
    };
    const std::int64_t whole = point + *exponent + decimals;
    std::int64_t value = 0;
    for (std::int64_t at = 0; at < whole && (value > 0 || at < digits); ++at) {
        value = value * 10 + digitAt(at);
        if (value >= kLimit) {
            return std::nullopt;
        }
    }
    value += digitAt(whole) >= 5 ? 1 : 0;
    return negative ? -value : value;
}

}  // namespace slicescope
