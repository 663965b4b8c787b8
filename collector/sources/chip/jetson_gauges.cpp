#include "collector/sources/chip/jetson_gauges.h"

#include <algorithm>

#include "collector/base/files.h"
#include "collector/sources/chip/kernel_files.h"

namespace slicescope {
namespace {

using enum Quantity;

void addMemoryController(const std::string& root, std::vector<Gauge>& gauges) {
    Gauge clock = gaugeOf(
        EmcClock, "",
        findFile(root, {"/sys/kernel/debug/bpmp/debug/clk/emc/rate", "/sys/class/devfreq/bwmgr/cur_freq",
                        "/sys/kernel/debug/clk/override.emc/clk_rate"}),
        1);
    FoundFile activity = findFile(
        root, {"/sys/kernel/debug/cactmon/mc_all", "/sys/kernel/debug/bpmp/debug/actmon/mc_all_avg_activity",
               "/sys/kernel/actmon_avg_activity/mc_all"});
    if (clock.read) {
        clock.read = oncePerInstant(clock.read);
    } else if (!activity.path.empty()) {
        activity = {"", "It is a share of the EMC's clock. " + clock.counter.whyUnavailable};
    }
    // The monitor counts active cycles in a millisecond. Its average lags behind a clock that has dropped.
    const auto load = [readClock = clock.read](const std::string& path, Nanos instant) -> Reading {
        const Reading active = numberIn(path, 1000);
        const Reading hertz = readClock(instant);
        if (active < 0 || hertz < kFullLoad) {
            return std::nullopt;
        }
        return static_cast<std::int64_t>(static_cast<double>(std::min(*active, *hertz)) * kFullLoad /
                                         static_cast<double>(*hertz));
    };
    gauges.push_back(gaugeOf(EmcLoad, "", activity, load));
    gauges.push_back(std::move(clock));
}

Reading isPowered(const std::string& statusFile, Nanos /*instant*/) {
    const std::string status = firstLineOf(statusFile);
    if (status == "active" || status == "resuming" || status == "suspending") {
        return 1;
    }
    return status == "suspended" ? Reading(0) : std::nullopt;
}

void addDla(const std::string& root, const std::string& folder, std::vector<Gauge>& gauges) {
    const std::string name = dlaName(folder);
    const std::string core = std::string("dla") + folder.back();
    const FoundFile status = findFile(root, {folder.substr(root.size()) + "/power/runtime_status"});
    gauges.push_back(gaugeOf(DlaPowered, name, status, isPowered));
    // In percent. Power says nothing of load, since a core stays on for half a second after a job.
    gauges.push_back(gaugeOf(
        DlaLoad, name, findFile(root, {"/sys/kernel/debug/nv" + core + "/firmware/utilization_rate"}), 1e4));
    // The file keeps the last rate while the core is off.
    gauges.push_back(gaugeOf(DlaClock, name,
                             findFile(root, {"/sys/kernel/debug/clk/" + core + "{_core,}/clk_rate"}),
                             [status](const std::string& path, Nanos instant) {
                                 return isPowered(status.path, instant) == 0 ? Reading() : numberIn(path, 1);
                             }));
}

void addRail(const std::string& name, const FoundFile& file, const std::string& voltageFile, double scale,
             std::vector<Gauge>& gauges) {
    if (name.empty() || name == "NC") {
        return;
    }
    // A shunt's offset can give a negative current, which is no measure of what the rail draws.
    const auto read = [voltageFile, scale](const std::string& path, Nanos /*instant*/) -> Reading {
        constexpr std::int64_t kMostMillivolts = 100'000;
        const Reading amount = numberIn(path, scale);
        const Reading factor = voltageFile.empty() ? 1 : numberIn(voltageFile, 1);
        const bool isUsable =
            amount >= 0 && amount < 1'000'000'000 && factor >= 0 && factor < kMostMillivolts;
        return isUsable ? Reading(*amount * *factor) : std::nullopt;
    };
    const bool feedsTheOthers = name == "VDD_IN" || name == "POM_5V_IN" || name == "VIN";
    gauges.push_back(gaugeOf(feedsTheOthers ? TotalPower : Power, name, file, read));
}

void addRails(const std::string& root, std::vector<Gauge>& gauges) {
    const std::string monitors = "/sys/bus/i2c/drivers/ina3221*/*";
    const std::string labels = monitors + "/{hwmon/hwmon*/in[1-3]_label,iio:device*/rail_name_[0-2]}";
    const auto fileAt = [&](const std::string& path) { return findFile(root, {path.substr(root.size())}); };
    const std::size_t before = gauges.size();
    for (const std::string& label : expand(root + labels)) {
        const std::size_t slash = label.rfind('/');
        const auto beside = [&](const char* prefix, char channel) {
            return label.substr(0, slash + 1) + prefix + channel + "_input";
        };
        if (label.ends_with("_label")) {
            const char channel = label[slash + 3];
            addRail(firstLineOf(label), fileAt(beside("curr", channel)), beside("in", channel), 1, gauges);
        } else {
            addRail(firstLineOf(label), fileAt(beside("in_power", label.back())), "", 1000, gauges);
        }
    }
    // Thor's monitor of its supply has one channel, and no label.
    for (const std::string& supply :
         expand(root + "/sys/bus/i2c/drivers/ina238/*/hwmon/hwmon*/power1_input")) {
        addRail("VIN", fileAt(supply), "", 1, gauges);
    }
    if (gauges.size() == before) {
        const FoundFile label = findFile(root, {labels});
        gauges.push_back({{Power, "", "sysfs",
                           label.path.empty() ? label.whyNone : "No power monitor is wired to a rail."}});
    }
}

void addThermalZones(const std::string& root, std::vector<Gauge>& gauges) {
    // A zone that is switched off fails to read, or gives -256 degrees.
    const auto read = [](const std::string& path, Nanos /*instant*/) {
        const Reading value = numberIn(path, 1);
        return value > -100'000 ? value : std::nullopt;
    };
    const std::string zones = "/sys/class/thermal/thermal_zone*";
    const std::size_t before = gauges.size();
    for (const std::string& zone : expand(root + zones)) {
        std::string name = firstLineOf(zone + "/type");
        name = name.substr(0, std::min(name.find("-therm"), name.find("_therm")));
        // The power controller's zone is a constant.
        if (!name.empty() && !name.starts_with("PMIC")) {
            gauges.push_back(
                gaugeOf(Temperature, name, findFile(root, {zone.substr(root.size()) + "/temp"}), read));
        }
    }
    if (gauges.size() == before) {
        gauges.push_back({{Temperature, "", "sysfs", "No " + zones + " can be read. Mount /sys."}});
    }
}

}  // namespace

Gauge jetsonGpuLoad(const std::string& root) {
    // In thousandths.
    return gaugeOf(GpuLoad, "", findFile(root, {std::string(kGpuDevfreq) + "/device/load"}), 1000);
}

std::vector<std::string> dlaFolders(const std::string& root) {
    return expand(root + "/sys/bus/platform/devices/*.nvdla[0-9]");
}

std::vector<Gauge> jetsonGauges(const std::string& root) {
    std::vector<Gauge> gauges{
        jetsonGpuLoad(root),
        gaugeOf(GpuClock, "", findFile(root, {std::string(kGpuDevfreq) + "/cur_freq"}), 1)};
    addMemoryController(root, gauges);
    for (const std::string& folder : dlaFolders(root)) {
        addDla(root, folder, gauges);
    }
    addRails(root, gauges);
    addThermalZones(root, gauges);
    return gauges;
}

}  // namespace slicescope
