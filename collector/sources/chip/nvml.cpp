#include <dlfcn.h>
#include <unistd.h>

#include <array>

#include "collector/platform/trusted_path.h"
#include "collector/sources/chip/instruments.h"

namespace slicescope {
namespace {

using enum Quantity;

constexpr int kSuccess = 0;
constexpr int kNoSuchFunction = 13;
constexpr int kSmClock = 1;
constexpr int kMemoryClock = 2;
constexpr int kDieSensor = 0;

struct Utilization {
    unsigned gpu = 0;
    unsigned memory = 0;
};

struct InstantPowerField {
    unsigned field = 186;
    unsigned scope = 0;
    long long timestamp = 0;
    long long latency = 0;
    int type = 0;
    int result = kNoSuchFunction;
    /// The start of a union of eight bytes.
    std::array<unsigned, 2> milliwatts{};
};

template <class... Arguments>
int call(void* library, const char* function, Arguments... arguments) {
    void* const address = dlsym(library, function);
    return address != nullptr ? reinterpret_cast<int (*)(Arguments...)>(address)(arguments...)
                              : kNoSuchFunction;
}

struct Device {
    void* library = nullptr;
    void* handle = nullptr;

    /// For the functions whose last argument receives one number.
    template <class... Arguments>
    Reading ask(const char* function, std::int64_t scale, Arguments... arguments) const {
        unsigned value = 0;
        return call(library, function, handle, arguments..., &value) == kSuccess ? Reading(value * scale)
                                                                                 : std::nullopt;
    }

    Reading instantPower() const {
        InstantPowerField field;
        const bool isKnown = call(library, "nvmlDeviceGetFieldValues", handle, 1, &field) == kSuccess &&
                             field.result == kSuccess;
        return isKnown ? Reading(field.milliwatts[0] * std::int64_t{1000}) : std::nullopt;
    }
};

void addGauges(const Device& device, const std::string& uuid, std::vector<Gauge>& gauges) {
    const auto add = [&](Quantity quantity, Reader read) {
        gauges.push_back(
            {{quantity, "", "NVML", "NVML does not give it for this GPU; `nvidia-smi -q` shows N/A."},
             std::move(read),
             uuid});
    };
    const auto rates = oncePerInstant([device](Nanos /*instant*/) {
        Utilization percent;
        return call(device.library, "nvmlDeviceGetUtilizationRates", device.handle, &percent) == kSuccess
                   ? std::optional(percent)
                   : std::nullopt;
    });
    const auto load = [rates](unsigned Utilization::*part) {
        return [rates, part](Nanos instant) {
            const std::optional<Utilization> percent = rates(instant);
            return percent ? Reading((*percent).*part * (kFullLoad / 100)) : std::nullopt;
        };
    };
    const auto clock = [device](int kind) {
        return [device, kind](Nanos) { return device.ask("nvmlDeviceGetClockInfo", 1'000'000, kind); };
    };
    add(GpuLoad, load(&Utilization::gpu));
    add(GpuClock, clock(kSmClock));
    add(EmcLoad, load(&Utilization::memory));
    add(EmcClock, clock(kMemoryClock));
    // On newer GPUs the plain call averages over a second, which would blur the energy of a frame.
    add(Power, [device, isInstant = device.instantPower().has_value()](Nanos) {
        return isInstant ? device.instantPower() : device.ask("nvmlDeviceGetPowerUsage", 1000);
    });
    add(Temperature, [device](Nanos) { return device.ask("nvmlDeviceGetTemperature", 1000, kDieSensor); });
}

std::string limitsOf(const Device& device) {
    std::string text;
    const auto add = [&](const char* before, Reading value, const char* after) {
        if (value) {
            text += (text.empty() ? "" : ", ") + (before + std::to_string(*value)) + after;
        }
    };
    add("SM ", device.ask("nvmlDeviceGetApplicationsClock", 1, kSmClock), " MHz");
    add("SM at most ", device.ask("nvmlDeviceGetMaxClockInfo", 1, kSmClock), " MHz");
    add("memory ", device.ask("nvmlDeviceGetApplicationsClock", 1, kMemoryClock), " MHz");
    add("memory at most ", device.ask("nvmlDeviceGetMaxClockInfo", 1, kMemoryClock), " MHz");
    const Reading milliwatts = device.ask("nvmlDeviceGetEnforcedPowerLimit", 1);
    add("at most ", milliwatts ? Reading(*milliwatts / 1000) : std::nullopt, " W");
    return text;
}

std::int64_t linkSpeedOf(const Device& device) {
    // Megabytes a second of one lane. An idle GPU steps down a generation or more, so the highest counts.
    constexpr std::array<std::int64_t, 7> kByGeneration{0, 250, 500, 985, 1969, 3938, 7563};
    const auto generation =
        static_cast<std::size_t>(device.ask("nvmlDeviceGetMaxPcieLinkGeneration", 1).value_or(0));
    const std::int64_t lanes = device.ask("nvmlDeviceGetCurrPcieLinkWidth", 1).value_or(0);
    return generation < kByGeneration.size() ? kByGeneration.at(generation) * 1'000'000 * lanes : 0;
}

/// Null with the cause.
std::pair<void*, std::string> loadNvml() {
    const NvmlSearch found = findTrustedNvml();
    if (!found.refused.empty()) {
        return {nullptr, "Root does not load " + found.refused + ". " + kUntrustedRemedy};
    }
    if (geteuid() == 0 && !found.nvml.empty() && !found.driver.empty()) {
        dlopen(found.driver.c_str(), RTLD_LAZY);
    }
    return {found.nvml.empty() ? nullptr : dlopen(found.nvml.c_str(), RTLD_LAZY),
            "No libnvidia-ml.so.1 loads. `slicescope doctor` says how to get it."};
}

}  // namespace

NvmlGpus findNvmlGpus() {
    const auto [nvml, whyNot] = loadNvml();
    if (nvml == nullptr) {
        return {.whyNone = whyNot};
    }
    NvmlGpus found;
    const int result = call(nvml, "nvmlInit_v2");
    unsigned count = 0;
    if (result == kSuccess) {
        call(nvml, "nvmlDeviceGetCount_v2", &count);
    }
    for (unsigned index = 0; index < count; ++index) {
        Device device{nvml};
        if (call(nvml, "nvmlDeviceGetHandleByIndex_v2", index, &device.handle) != kSuccess) {
            continue;
        }
        std::array<char, 97> text{};
        call(nvml, "nvmlDeviceGetUUID", device.handle, text.data(), static_cast<unsigned>(text.size() - 1));
        const std::string name = text.data();
        const std::string uuid = name.starts_with("GPU-") ? name.substr(4) : "NVML " + std::to_string(index);
        addGauges(device, uuid, found.gauges);
        found.limits[uuid] = {limitsOf(device), linkSpeedOf(device)};
    }
    if (found.gauges.empty()) {
        found.whyNone = (result == kSuccess ? "NVML finds no GPU"
                                            : "NVML fails to start, with error " + std::to_string(result)) +
                        ". It works where `nvidia-smi` does.";
    }
    return found;
}

}  // namespace slicescope
