#include "collector/sources/chip/instruments.h"

#include <sstream>
#include <utility>

#include "collector/platform/tegra_rights.h"
#include "collector/sources/chip/jetson_gauges.h"
#include "collector/sources/chip/kernel_files.h"

namespace slicescope {
namespace {

using enum Quantity;

struct CpuTicks {
    std::int64_t busy = 0;
    std::int64_t all = 0;
};

CpuTicks cpuTicksIn(const std::string& path) {
    // The fourth and fifth columns are idle time. Those after the eighth are counted twice.
    std::istringstream line(firstLineOf(path));
    std::string label;
    line >> label;
    CpuTicks sum;
    std::int64_t ticks = 0;
    for (int column = 1; column <= 8 && line >> ticks; ++column) {
        sum.all += ticks;
        sum.busy += column == 4 || column == 5 ? 0 : ticks;
    }
    return sum;
}

/// Of all cores together, since the reading before.
Gauge cpuLoad(const std::string& root) {
    const std::string path = root + "/proc/stat";
    return {{CpuLoad, "", "procfs", "/proc/stat cannot be read, or did not advance. Record for longer."},
            [path, last = cpuTicksIn(path)](Nanos /*instant*/) mutable -> Reading {
                const CpuTicks now = cpuTicksIn(path);
                if (now.all == 0 || now.all == last.all) {
                    return std::nullopt;
                }
                const CpuTicks before = std::exchange(last, now);
                // The sums fall when a core goes offline.
                if (before.all == 0 || now.all < before.all) {
                    return std::nullopt;
                }
                return std::clamp<std::int64_t>((now.busy - before.busy) * kFullLoad / (now.all - before.all),
                                                0, kFullLoad);
            }};
}

/// Thor has the desktop's driver, which gives its GPU's load through NVML alone.
void fillInFromNvml(const NvmlGpus& nvml, std::vector<Gauge>& gauges) {
    for (Gauge& gauge : gauges) {
        const Quantity quantity = gauge.counter.quantity;
        if (gauge.read || (quantity != GpuLoad && quantity != GpuClock)) {
            continue;
        }
        const auto same = std::ranges::find(nvml.gauges, quantity,
                                            [](const Gauge& other) { return other.counter.quantity; });
        gauge = same != nvml.gauges.end() ? Gauge{same->counter, same->read}
                                          : Gauge{{quantity, "", "NVML", nvml.whyNone}};
    }
}

}  // namespace

Instruments findInstruments(const std::string& root, const std::function<NvmlGpus()>& findNvml) {
    Instruments found;
    if (isTegra(root)) {
        found.gauges = jetsonGauges(root);
        if (!tegra::hasNvgpuDriver(root)) {
            fillInFromNvml(findNvml(), found.gauges);
        }
    } else if (NvmlGpus nvml = findNvml(); nvml.whyNone.empty()) {
        found = {std::move(nvml.gauges), std::move(nvml.limits)};
    } else {
        for (const Quantity quantity : {GpuLoad, GpuClock, Power, Temperature}) {
            found.gauges.push_back({{quantity, "", "NVML", nvml.whyNone}});
        }
    }
    found.gauges.push_back(cpuLoad(root));
    return found;
}

}  // namespace slicescope
