#pragma once

#include <filesystem>

#include "analysis/model/trace.h"

namespace slicescope {

/// Reads a file of any known format, and never changes it. Throws Error with one line for the user.
Trace loadTrace(const std::filesystem::path& path);

}  // namespace slicescope
