#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace slicescope {

/// Reads `-1.25` or `4e-05` times ten to the power of `decimals`, rounded, with no detour through floating
/// point. Empty unless all of the text is a number, and the result is below 10^17.
std::optional<std::int64_t> parseScaled(std::string_view text, int decimals);

}  // namespace slicescope
