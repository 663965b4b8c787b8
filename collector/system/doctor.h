#pragma once

#include <filesystem>

#include "collector/system/check.h"

namespace slicescope {

struct Examination {
    /// The user's choice, or empty.
    std::filesystem::path cupti;
    /// Put before every path of /proc, /sys, /dev and /etc.
    std::string root;
};

/// What can be recorded here. Changes nothing, and survives a driver that crashes or hangs.
std::vector<Check> examineMachine(const Examination& examination);

/// Whether nothing that every recording needs is unavailable.
bool canRecord(const std::vector<Check>& checks);

}  // namespace slicescope
