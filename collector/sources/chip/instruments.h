#pragma once

#include <map>
#include <vector>

#include "collector/sources/chip/gauge.h"

namespace slicescope {

struct GpuLimits {
    /// The clocks and the power that it is held to.
    std::string text;
    /// The bytes a second that its PCIe link carries each way; 0 if unknown.
    std::int64_t linkSpeed = 0;
};

struct NvmlGpus {
    std::vector<Gauge> gauges;
    /// By UUID.
    std::map<std::string, GpuLimits> limits;
    /// The cause and the remedy, if there are no gauges.
    std::string whyNone;
};

/// Loads NVML, which stays loaded. That and every reading may be slow.
NvmlGpus findNvmlGpus();

/// All that can be sampled on a machine, and what should be there and is not.
struct Instruments {
    std::vector<Gauge> gauges;
    /// As NvmlGpus has them. Empty on a Jetson.
    std::map<std::string, GpuLimits> gpuLimits;
};

/// `root` is put before every path. `findNvml` is called only where the files do not suffice.
Instruments findInstruments(const std::string& root,
                            const std::function<NvmlGpus()>& findNvml = findNvmlGpus);

}  // namespace slicescope
