#include <sys/prctl.h>

#include <algorithm>
#include <chrono>
#include <csignal>

#include "analysis/io/export/output.h"
#include "app/cli/commands.h"
#include "app/self_test/trials.h"
#include "collector/platform/trusted_path.h"
#include "collector/probe/memory_probe.h"

namespace slicescope {
namespace {

volatile std::sig_atomic_t isToldToEnd = 0;

}  // namespace

int runWorkload(const WorkloadArguments& arguments) {
    std::signal(SIGTERM, [](int /*number*/) { isToldToEnd = 1; });
    // It must not keep the GPU busy for ever after a self-test that was killed.
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    const auto kind = static_cast<probe::BufferKind>(
        std::ranges::find(probe::kBufferKindNames, arguments.memory) - probe::kBufferKindNames.begin());
    using Clock = std::chrono::steady_clock;
    std::optional<Clock::time_point> end;
    const std::int64_t launches = probe::runWorkload({trustedDriver()}, kind, [&] {
        if (!end) {
            Output().write(self_test::kWorkloadRuns + std::string("\n"));
            end = arguments.duration ? Clock::now() + std::chrono::nanoseconds(*arguments.duration)
                                     : Clock::time_point::max();
        }
        return isToldToEnd == 0 && Clock::now() < *end;
    });
    Output().write(self_test::kWorkloadLaunched + std::to_string(launches) + '\n');
    return 0;
}

}  // namespace slicescope
