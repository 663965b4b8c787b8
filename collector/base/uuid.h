#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace slicescope {

/// As Gpu::uuid has it; empty if every byte is 0.
inline std::string uuidText(const std::array<std::uint8_t, 16>& bytes) {
    if (bytes == std::array<std::uint8_t, 16>{}) {
        return "";
    }
    constexpr std::string_view kDigits = "0123456789abcdef";
    std::string text;
    for (const std::uint8_t byte : bytes) {
        text += {kDigits[byte / 16], kDigits[byte % 16]};
    }
    for (const std::size_t position : {8, 13, 18, 23}) {
        text.insert(position, 1, '-');
    }
    return text;
}

}  // namespace slicescope
