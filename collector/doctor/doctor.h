#pragma once

#include <filesystem>

#include "collector/doctor/check.h"

namespace slicescope {

/// What can be recorded here. Changes nothing, and survives a driver that crashes or hangs.
/// `cupti` is the user's choice, or empty.
std::vector<Check> examineMachine(const std::filesystem::path& cupti);

/// Whether nothing that every recording needs is unavailable.
bool canRecord(const std::vector<Check>& checks);

}  // namespace slicescope
