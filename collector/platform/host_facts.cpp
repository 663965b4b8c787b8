#include "collector/platform/host_facts.h"

#include <sys/utsname.h>

#include <chrono>
#include <fstream>

namespace slicescope {

void addHostFacts(Catalog& catalog) {
    const std::chrono::nanoseconds offset = std::chrono::system_clock::now().time_since_epoch() -
                                            std::chrono::steady_clock::now().time_since_epoch();
    catalog.setFact(kNone, "clock", "monotonic");
    catalog.setFact(kNone, "wall_clock_offset_ns", std::to_string(offset.count()));
    catalog.setFact(kNone, "slicescope_version", SLICESCOPE_VERSION);
    if (std::string bootId; std::ifstream("/proc/sys/kernel/random/boot_id") >> bootId) {
        catalog.setFact(kNone, "boot_id", bootId);
    }
    if (utsname names{}; uname(&names) == 0) {
        catalog.setFact(kNone, "host", names.nodename);
    }
}

}  // namespace slicescope
