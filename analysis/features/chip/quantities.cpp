#include "analysis/features/chip/quantities.h"

#include <fmt/format.h>

#include <cmath>

#include "analysis/model/names.h"
#include "analysis/table/format.h"

namespace slicescope {

QuantityStyle styleOf(Quantity quantity) {
    switch (quantity) {
        case Quantity::GpuLoad: return {"gpu_load", "GPU", "load", "%", 1e4};
        case Quantity::GpuClock: return {"gpu_clock", "GPU", "clock", "MHz", 1e6};
        case Quantity::EmcLoad: return {"emc_load", "EMC", "load", "%", 1e4};
        case Quantity::EmcClock: return {"emc_clock", "EMC", "clock", "MHz", 1e6};
        case Quantity::DlaPowered: return {"dla_powered", "DLA", "powered", "%", 0.01};
        case Quantity::DlaLoad: return {"dla_load", "DLA", "load", "%", 1e4};
        case Quantity::DlaClock: return {"dla_clock", "DLA", "clock", "MHz", 1e6};
        case Quantity::CpuLoad: return {"cpu_load", "CPU", "load", "%", 1e4};
        case Quantity::CpuClock: return {"cpu_clock", "CPU", "clock", "MHz", 1e6};
        case Quantity::Power: return {"power", "Rail", "power", "mW", 1e3};
        case Quantity::TotalPower: return {"total_power", "Total", "power", "mW", 1e3};
        case Quantity::Temperature: return {"temperature", "Chip", "temperature", "°C", 1e3};
        case Quantity::MemoryUsed: return {"memory_used", "Memory", "used", "MiB", 1024 * 1024};
        case Quantity::Unknown: break;
    }
    return {"unknown", "Unknown", "counter", "", 1};
}

bool isOfGpuMemory(Quantity quantity, std::string_view name) {
    // A GPU's memory controller and memory carry the GPU's name.
    return quantity == Quantity::MemoryUsed
               ? name.starts_with("GPU")
               : styleOf(quantity).owner == "EMC" && !name.empty() && !name.starts_with("EMC");
}

std::string counterLabel(const Counter& counter) {
    const QuantityStyle style = styleOf(counter.quantity);
    const std::string name = counter.name.empty() ? std::string(style.owner) : printable(counter.name);
    return fmt::format("{} {}{}", name, isOfGpuMemory(counter.quantity, name) ? "memory " : "", style.noun);
}

std::string formatQuantity(Quantity quantity, double value) {
    const QuantityStyle style = styleOf(quantity);
    if (style.unit == "%") {
        return formatPercent(value / style.scale / 100);
    }
    switch (quantity) {
        case Quantity::Power:
        case Quantity::TotalPower: return formatWatts(value / 1e6);
        case Quantity::Temperature: return fmt::format("{:.1f} °C", value / style.scale);
        case Quantity::MemoryUsed: return formatBytes(std::llround(value));
        case Quantity::Unknown: return formatCount(std::llround(value));
        default: return fmt::format("{} {}", formatCount(std::llround(value / style.scale)), style.unit);
    }
}

}  // namespace slicescope
