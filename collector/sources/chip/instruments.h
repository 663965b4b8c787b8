#pragma once

#include "collector/sources/chip/nvml.h"

namespace slicescope {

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
