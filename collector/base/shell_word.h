#pragma once

#include <algorithm>
#include <cctype>
#include <string>
#include <string_view>

namespace slicescope {

/// One word for a shell, whatever it holds. Quoted only if it must be.
inline std::string shellWord(const std::string& word) {
    const auto isPlain = [](unsigned char letter) {
        return std::isalnum(letter) != 0 ||
               std::string_view("_-+=.,:/@%").find(static_cast<char>(letter)) != std::string_view::npos;
    };
    if (!word.empty() && std::ranges::all_of(word, isPlain)) {
        return word;
    }
    std::string text = "'";
    for (const char letter : word) {
        text += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
    }
    return text + "'";
}

}  // namespace slicescope
