#include <gtest/gtest.h>
#include <unistd.h>

#include "collector/sources/threads/watched_process.h"

namespace slicescope::test {
namespace {
namespace THIS_FILE {

TEST(FirstLook, TakesAThreadThatIsOnItsCoreForRunning) {
    constexpr Nanos kPeriod = kSecond / 100;
    for (const PerfAccess& perf : {PerfAccess::find(), PerfAccess{"perf events are forbidden"}}) {
        int running = 0;
        // Now and then the thread really does wait.
        for (int round = 0; round < 20; ++round) {
            CoreRivals rivals(false);
            WatchedProcess process(getpid(), kPeriod, perf, rivals);
            process.look({}, false);
            process.pause();
            const std::vector<SeenSpan> spans = process.take().threads[gettid()].spans;
            running += !spans.empty() && spans.front().state == ThreadState::Running ? 1 : 0;
        }
        EXPECT_GE(running, 15) << perf.whyNotThreads;
    }
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope::test
