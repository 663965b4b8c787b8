#pragma once

#include <string>
#include <string_view>

#include "collector/events/events.h"

namespace slicescope {

/// Valid UTF-8 with no control characters: each offending byte becomes U+FFFD. Names come from
/// files and programs that we do not control, and end up in terminals and JSON.
std::string printable(std::string_view text);

/// `void at::native::gelu<float>(int, float*)` becomes `gelu`, and a name that is not C++ stays whole.
/// Safe to print, and never empty.
std::string shortKernelName(std::string_view demangled);

/// For people, a migration goes by its direction, as a copy does.
std::string_view directionOrNameOf(MemoryEvent::Kind kind);

}  // namespace slicescope
