#pragma once

#include "collector/events/events.h"

namespace slicescope::test {

/// 2025-03-01 12:00:00 UTC
inline constexpr Nanos kNoon = 1'740'830'400'000'000'000;

}  // namespace slicescope::test
