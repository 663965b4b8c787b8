#pragma once

#include <string>

namespace slicescope {

/// True if every GPU has lately been idle for some of the time, which rules out a kernel that never ends.
/// False if one has not, or if that cannot be told. `root` is put before the paths of a Jetson's files.
bool everyGpuIdlesAtTimes(const std::string& root = "");

}  // namespace slicescope
