#pragma once

#include <cstdint>

namespace slicescope {

using Nanos = std::int64_t;
inline constexpr Nanos kSecond = 1'000'000'000;

}  // namespace slicescope
