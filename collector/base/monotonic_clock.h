#pragma once

#include <chrono>

#include "collector/events/events.h"

namespace slicescope {

/// On the clock of every recorded event.
inline Nanos monotonicNow() { return std::chrono::steady_clock::now().time_since_epoch().count(); }

}  // namespace slicescope
