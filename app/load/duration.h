#pragma once

#include <optional>
#include <string_view>

#include "collector/events/events.h"

namespace slicescope {

/// Reads `33ms` or `1.5s`. Only 0 may come without a unit.
std::optional<Nanos> parseDuration(std::string_view text);

}  // namespace slicescope
