#include "app/cli/self_test_command.h"

#include <sys/prctl.h>

#include <algorithm>
#include <csignal>

#include "app/cli/command_line.h"
#include "app/cli/probe_command.h"
#include "app/save/progress_line.h"
#include "app/self_test/self_test.h"
#include "app/self_test/trials.h"
#include "collector/probe/workload.h"

namespace slicescope {
namespace {

volatile std::sig_atomic_t isToldToEnd = 0;

}  // namespace

std::string freeSelfTestName() { return firstFree("slicescope-self-test.tar.gz"); }

int runSelfTest(const SelfTestArguments& arguments) {
    const Output archive({arguments.output.file, arguments.output.force});
    // For its Ctrl+C, which lets the programs be ended and the scratch folder removed.
    const ProgressLine progress;
    const bool passed = self_test::runAll(archive, arguments.cupti, arguments.managed);
    announce(arguments.output.file);
    return passed ? 0 : kExitFailed;
}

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
