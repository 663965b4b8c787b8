#pragma once

#include <map>
#include <string>

#include "collector/events/events.h"

namespace slicescope {

/// nvgpu's table of active channels. Empty unless it can be read, which takes root.
std::string findSchedulerTable(const std::string& root);

/// By pid. A process whose channels have different slices gets the longest.
std::map<std::int64_t, Nanos> readConfiguredSlices(const std::string& table);

}  // namespace slicescope
