#include <fmt/format.h>

#include <algorithm>

#include "analysis/table/format.h"

namespace slicescope {

std::size_t charactersIn(std::string_view text) {
    // {fmt} knows the widths, and shows them in how much it pads. No character is wider than it has bytes.
    const std::size_t field = text.size() + 1;
    const std::size_t padding = fmt::formatted_size("{:{}}", text, field) - text.size();
    return field - padding;
}

std::string_view firstCharacters(std::string_view text, std::size_t count) {
    std::size_t end = 0;
    while (end < text.size()) {
        const std::size_t next =
            std::find_if(text.begin() + end + 1, text.end(), startsCharacter) - text.begin();
        const std::size_t width = next == end + 1 ? 1 : charactersIn(text.substr(end, next - end));
        if (width > count) {
            break;
        }
        count -= width;
        end = next;
    }
    return text.substr(0, end);
}

std::string elided(std::string_view text, std::size_t mostCharacters) {
    if (charactersIn(text) <= mostCharacters) {
        return std::string(text);
    }
    return std::string(firstCharacters(text, std::max<std::size_t>(mostCharacters, 1) - 1)) + "…";
}

std::size_t wordEnd(std::string_view text) {
    const std::size_t end = std::min(text.find(' '), text.size());
    if (end == 0 || end == text.size() || text[end - 1] < '0' || text[end - 1] > '9') {
        return end;
    }
    const std::string_view rest = text.substr(end + 1);
    const std::string_view unit = rest.substr(0, rest.find_first_of(" .,;:)"));
    const bool isUnit = unit == "W" || unit == "J" || unit == "MHz" || unit == "°C" || unit == "ns" ||
                        unit == "µs" || unit == "ms" || unit == "s";
    return isUnit ? std::min(text.find(' ', end + 1), text.size()) : end;
}

}  // namespace slicescope
