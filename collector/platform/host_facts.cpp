#include "collector/platform/host_facts.h"

#include <sys/utsname.h>

#include <chrono>
#include <fstream>

namespace slicescope {

void addHostFacts(Catalog& catalog) {
    const std::chrono::nanoseconds offset = std::chrono::system_clock::now().time_since_epoch() -
                                            std::chrono::steady_clock::now().time_since_epoch();
    catalog.setFact(facts::kClock, TraceClock::Monotonic);
    catalog.setFact(facts::kWallClockOffset, offset.count());
    catalog.setFact(facts::kVersion, SLICESCOPE_VERSION);
    if (std::string bootId; std::ifstream("/proc/sys/kernel/random/boot_id") >> bootId) {
        catalog.setFact(facts::kBootId, bootId);
    }
    if (utsname names{}; uname(&names) == 0) {
        catalog.setFact(facts::kHost, names.nodename);
    }
}

}  // namespace slicescope
