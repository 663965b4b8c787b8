#include <algorithm>
#include <thread>

#include "collector/sources/chip/jetson_gauges.h"
#include "collector/sources/chip/nvml.h"
#include "collector/sources/gpu_users.h"

namespace slicescope {
namespace {

bool seesIdleTime(const Gauge& load) {
    const Reading value = load.read(monotonicNow());
    return value && *value < kFullLoad / 100 * 99;
}

/// Its load is that of a few milliseconds.
bool jetsonIdlesAtTimes(const Gauge& load) {
    for (int reading = 0; reading < 10; ++reading) {
        if (seesIdleTime(load)) {
            return true;
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
    return false;
}

}  // namespace

bool everyGpuIdlesAtTimes(const std::string& root) {
    if (const Gauge load = jetsonGpuLoad(root); load.read) {
        return jetsonIdlesAtTimes(load);
    }
    // Not in a child, which could inherit a lock that the sampler holds inside NVML.
    std::vector<Gauge> loads = findNvmlGpus().gauges;
    std::erase_if(loads, [](const Gauge& gauge) { return gauge.counter.quantity != Quantity::GpuLoad; });
    return !loads.empty() && std::ranges::all_of(loads, seesIdleTime);
}

}  // namespace slicescope
