#pragma once

#include <map>
#include <vector>

#include "collector/sources/chip/gauge.h"

namespace slicescope {

struct NvmlGpus {
    std::vector<Gauge> gauges;
    /// By UUID: the clocks and the power that each GPU is held to.
    std::map<std::string, std::string> limits;
    /// The cause and the remedy, if there are no gauges.
    std::string whyNone;
};

/// Loads NVML, which stays loaded. That and every reading may be slow.
NvmlGpus findNvmlGpus();

}  // namespace slicescope
