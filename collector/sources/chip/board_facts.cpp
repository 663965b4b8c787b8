#include <cstdio>
#include <fstream>
#include <sstream>

#include "collector/base/files.h"
#include "collector/platform/tegra_rights.h"
#include "collector/sources/chip/jetson_gauges.h"
#include "collector/sources/chip/kernel_files.h"

namespace slicescope {
namespace {

/// From the files that nvpmodel keeps, so that nothing is run.
std::string powerMode(const std::string& root) {
    int mode = 0;
    if (std::sscanf(firstLineOf(root + "/var/lib/nvpmodel/status").c_str(), "pmode:%9d", &mode) != 1) {
        return "";
    }
    std::ifstream modes(root + "/etc/nvpmodel.conf");
    std::string line;
    while (std::getline(modes, line)) {
        int id = 0;
        std::array<char, 64> name{};
        if (std::sscanf(line.c_str(), " < POWER_MODEL ID=%9d NAME=%63[^ >]", &id, name.data()) == 2 &&
            id == mode) {
            return name.data();
        }
    }
    return "mode " + std::to_string(mode);
}

/// Such as `GPU 306-1301 MHz`, with a range for each folder that matches. Empty if none does.
std::string rangesOf(const std::string& unit, const std::string& folders, const char* least, const char* most,
                     double toMegahertz) {
    std::string ranges;
    for (const std::string& folder : expand(folders)) {
        const Reading low = numberIn(folder + least, toMegahertz);
        const Reading high = numberIn(folder + most, toMegahertz);
        if (low && high) {
            ranges += " " + std::to_string(*low) + "-" + std::to_string(*high);
        }
    }
    return ranges.empty() ? "" : unit + ranges + " MHz";
}

/// jetson_clocks leaves the EMC's range alone, and locks its rate.
std::string emcLimits(const std::string& root) {
    const std::string clock = root + "/sys/kernel/debug/bpmp/debug/clk/emc";
    const std::string forced = root + "/sys/kernel/debug/clk/override.emc";
    const Reading locked = numberIn(clock + "/mrq_rate_locked", 1) == 1 ? numberIn(clock + "/rate", 1e-6)
                           : numberIn(forced + "/clk_state", 1) == 1    ? numberIn(forced + "/clk_rate", 1e-6)
                                                                        : std::nullopt;
    if (locked) {
        return "EMC " + std::to_string(*locked) + "-" + std::to_string(*locked) + " MHz";
    }
    const std::string governed =
        rangesOf("EMC", root + "/sys/class/devfreq/bwmgr", "/min_freq", "/max_freq", 1e-6);
    return governed.empty() ? rangesOf("EMC", clock, "/min_rate", "/max_rate", 1e-6) : governed;
}

std::string clockLimits(const std::string& root) {
    std::string text;
    for (const std::string& part :
         {rangesOf("GPU", root + kGpuDevfreq, "/min_freq", "/max_freq", 1e-6), emcLimits(root),
          rangesOf("CPU", root + "/sys/devices/system/cpu/cpufreq/policy*", "/scaling_min_freq",
                   "/scaling_max_freq", 1e-3)}) {
        text += (text.empty() || part.empty() ? "" : ", ") + part;
    }
    return text;
}

}  // namespace

std::string boardModel(const std::string& root) {
    const std::string model = readFile(root + "/proc/device-tree/model");
    return model.substr(0, model.find('\0'));
}

std::string l4tRelease(const std::string& root) {
    static const std::map<int, int> jetPackOf{{32, 4}, {34, 5}, {35, 5}, {36, 6}, {38, 7}, {39, 7}};
    int major = 0;
    std::array<char, 16> revision{};
    if (std::sscanf(readFile(root + "/etc/nv_tegra_release").c_str(), "# R%d (release), REVISION: %15[0-9.]",
                    &major, revision.data()) != 2) {
        return "";
    }
    return "L4T " + std::to_string(major) + "." + revision.data() +
           (jetPackOf.contains(major) ? " (JetPack " + std::to_string(jetPackOf.at(major)) + ")" : "");
}

void addBoardFacts(const std::string& root, Catalog& catalog) {
    if (!isTegra(root)) {
        return;
    }
    for (const auto& [key, value] : {std::pair{facts::kBoard, boardModel(root)},
                                     {facts::kJetpack, l4tRelease(root)},
                                     {facts::kPowerMode, powerMode(root)},
                                     {facts::kClockLimits, clockLimits(root)}}) {
        if (!value.empty()) {
            catalog.setFact(key, value);
        }
    }
}

}  // namespace slicescope
