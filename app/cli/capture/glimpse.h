#pragma once

#include <filesystem>

#include "analysis/model/trace.h"

namespace slicescope {

/// Writes the newest events of a recording that goes on, unless the last such file is still there. On a
/// board, it goes to the machine that asked instead. Throws Error.
void offerGlimpse(const Trace& recent, const std::filesystem::path& file);

}  // namespace slicescope
