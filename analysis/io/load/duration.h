#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "collector/events/events.h"

namespace slicescope {

/// Reads `33ms` or `1.5s`. Only 0 may come without a unit.
std::optional<Nanos> parseDuration(std::string_view text);

/// Reads an option's time. Throws Error, for the caller to add the option's name, unless it is at least
/// `least`.
Nanos requireDuration(const std::string& text, Nanos least);

/// Reads `[PROCESS=]TIME` into its two parts. Throws Error as requireDuration() does.
std::pair<Nanos, std::string> requireDeadline(const std::string& text);

}  // namespace slicescope
