#pragma once

#include <string>
#include <string_view>

// Measuring and cutting valid UTF-8. A wide character, as in Chinese, counts as the two columns that it
// fills.
namespace slicescope {

inline bool startsCharacter(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80; }

std::size_t charactersIn(std::string_view text);
std::string_view firstCharacters(std::string_view text, std::size_t count);

/// Cuts a longer text to that many characters, the last of them an ellipsis.
std::string elided(std::string_view text, std::size_t mostCharacters);

/// Where the next word ends. A figure is not parted from its unit.
std::size_t wordEnd(std::string_view text);

}  // namespace slicescope
