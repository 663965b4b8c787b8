#pragma once

#include <chrono>
#include <cstdint>

namespace slicescope {

/// In nanoseconds, on the clock of every recorded event.
inline std::int64_t monotonicNow() { return std::chrono::steady_clock::now().time_since_epoch().count(); }

}  // namespace slicescope
