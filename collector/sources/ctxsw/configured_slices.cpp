#include "collector/sources/ctxsw/configured_slices.h"

#include <sstream>

#include "collector/base/files.h"
#include "collector/sources/chip/kernel_files.h"

namespace slicescope {

std::string findSchedulerTable(const std::string& root) {
    return findFile(root, {"/sys/kernel/debug/*{gpu,gm20b,gp10b,gv11b,ga10b}*/fifo/sched"}).path;
}

std::map<std::int64_t, Nanos> readConfiguredSlices(const std::string& table) {
    std::map<std::int64_t, Nanos> slices;
    std::istringstream lines(readFile(table));
    std::string line;
    while (std::getline(lines, line)) {
        int channel = 0;
        int group = 0;
        int pid = 0;
        int microseconds = 0;
        if (std::istringstream(line) >> channel >> group >> pid >> microseconds && pid > 0 &&
            microseconds > 0) {
            slices[pid] = std::max(slices[pid], Nanos{microseconds} * 1000);
        }
    }
    return slices;
}

}  // namespace slicescope
