#pragma once

#include <string>
#include <string_view>

namespace slicescope {

/// The text from its first byte that is not JSON's white space.
inline std::string_view afterSpace(std::string_view text) {
    std::size_t at = 0;
    while (at < text.size() &&
           (text[at] == ' ' || text[at] == '\n' || text[at] == '\r' || text[at] == '\t')) {
        ++at;
    }
    return text.substr(at);
}

/// Mends what writers that print JSON by hand get wrong in an object: unescaped strings, decimal commas,
/// `inf` and `nan`, and commas too many. Other damage stays, for the parser to find.
std::string repairJson(std::string_view object);

}  // namespace slicescope
