#pragma once

#include <filesystem>

#include "analysis/model/trace.h"

namespace slicescope {

/// Throws Error if a file names more things than collector/events/limits.h allows.
void checkCounts(const Catalog& catalog, const std::filesystem::path& file);

/// Throws Error if a file's times or sizes are so large that the analyses could not add them up, or
/// if too many of its processes share a GPU.
void checkTotals(const Trace& trace, const std::filesystem::path& file);

}  // namespace slicescope
