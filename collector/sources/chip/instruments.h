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

/// All that can be sampled on a machine, and what should be there and is not.
struct Instruments {
    std::vector<Gauge> gauges;
    /// As NvmlGpus has them. Empty on a Jetson.
    std::map<std::string, std::string> gpuLimits;
};

/// `root` is put before every path. `findNvml` is called only where the files do not suffice.
Instruments findInstruments(const std::string& root,
                            const std::function<NvmlGpus()>& findNvml = findNvmlGpus);

}  // namespace slicescope
