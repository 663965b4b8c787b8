#include <gmock/gmock.h>

#include "collector/agent/cupti/clock_converters.h"
#include "tests/support/files.h"
#include "tests/support/shell.h"

namespace slicescope::agent {
namespace {
namespace THIS_FILE {

constexpr Nanos kEpoch = 1'700'000'000 * kSecond;

std::string inspectAgent(const std::string& tool, const std::string& filter) {
    return test::runShell(tool + " " + test::shellWord(test::buildPath("lib/libslicescope-agent.so")) +
                          " | " + filter)
        .out;
}

ClockSample sampleAt(Nanos time, Nanos offset) { return {time - 50, time + offset, time + 50}; }

TEST(AgentLibrary, ExportsOnlyItsEntryPoints) {
    EXPECT_EQ(inspectAgent("nm -D --defined-only", "awk '{print $3}'"),
              "InitializeInjection\nInitializeInjectionNvtx2\nSlicescopeListen\n");
}

TEST(AgentLibrary, NeedsOnlyTheCLibraryAndIsNeverUnloaded) {
    EXPECT_THAT(inspectAgent("readelf -d", "sed -n 's/.*NEEDED.*\\[\\([a-z]*\\).*/\\1/p'"),
                testing::MatchesRegex("((libc|libm|libdl|libpthread|ld)\n)+"));
    EXPECT_THAT(inspectAgent("readelf -d", "cat"), testing::HasSubstr("NODELETE"));
}

TEST(WallClockConverter, IgnoresJitter) {
    WallClockConverter converter(sampleAt(100 * kSecond, kEpoch));
    converter.observe(sampleAt(101 * kSecond, kEpoch + 900));
    EXPECT_EQ(converter.toMonotonic(kEpoch + 100 * kSecond + 5), 100 * kSecond + 5);
}

TEST(WallClockConverter, TellsTimesBeforeAStepFromThoseAfter) {
    for (const Nanos step : {30 * kSecond, -30 * kSecond}) {
        WallClockConverter converter(sampleAt(100 * kSecond, kEpoch));
        converter.observe(sampleAt(103 * kSecond, kEpoch + step));
        EXPECT_EQ(converter.toMonotonic(kEpoch + 101 * kSecond), 101 * kSecond);
        EXPECT_EQ(converter.toMonotonic(kEpoch + step + 102 * kSecond), 102 * kSecond);
    }
}

TEST(DriftingClockConverter, FollowsTheDriftBetweenSamplesAndHoldsBeyondThem) {
    DriftingClockConverter converter(sampleAt(100 * kSecond, kEpoch));
    converter.observe(sampleAt(110 * kSecond, kEpoch + 40'000));
    EXPECT_EQ(converter.toMonotonic(kEpoch + 99 * kSecond), 99 * kSecond);
    EXPECT_EQ(converter.toMonotonic(kEpoch + 105 * kSecond + 20'000), 105 * kSecond);
    EXPECT_EQ(converter.toMonotonic(kEpoch + 111 * kSecond + 40'000), 111 * kSecond);
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope::agent
