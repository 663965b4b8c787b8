#pragma once

#include <vector>

#include "collector/sources/chip/gauge.h"

// Where each Jetson keeps its readings. `root` is put before every path.
namespace slicescope {

/// The GPU's folder, and on Thor those of its parts.
inline constexpr const char* kGpuDevfreq = "/sys/class/devfreq/*{gpu,gp10b,gv11b,ga10b,gb10b}*";

/// It has no reader on Thor.
Gauge jetsonGpuLoad(const std::string& root);

/// The folders of the DLA cores, each of which ends in its number.
std::vector<std::string> dlaFolders(const std::string& root);
/// `DLA 1`, for a device's name or folder.
inline std::string dlaName(std::string_view device) { return std::string("DLA ") + device.back(); }

/// The GPU, the memory controller, the DLAs, the power rails and the thermal zones.
std::vector<Gauge> jetsonGauges(const std::string& root);

}  // namespace slicescope
