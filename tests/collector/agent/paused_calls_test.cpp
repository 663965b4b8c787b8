#include "collector/agent/cupti/paused_calls.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

namespace slicescope::test {
namespace {
namespace THIS_FILE {

using agent::PausedCalls;

TEST(PausedCalls, AgreesWithASetWhileIdsWrapAround) {
    std::mt19937 random(7);
    constexpr std::uint32_t kFirst = -2000U;
    PausedCalls paused;
    std::set<std::uint32_t> plain;
    bool isPaused = false;
    std::uint32_t call = kFirst;
    for (Nanos now = 1; now < 4000; ++now, ++call) {
        if (random() % 10 == 0) {
            isPaused = !isPaused;
            isPaused ? paused.pauseAt(call) : paused.resumeAt(call, now);
        }
        if (isPaused) {
            plain.insert(call);
        }
    }
    for (std::uint32_t asked = kFirst - 100; asked != call; ++asked) {
        ASSERT_EQ(paused.contains(asked), plain.contains(asked)) << asked;
    }
}

TEST(PausedCalls, ForgetsOnlyPausesThatHaveEnded) {
    PausedCalls paused;
    paused.pauseAt(10);
    paused.resumeAt(20, 1);
    paused.pauseAt(30);
    paused.forgetEndedBefore(2);
    EXPECT_FALSE(paused.contains(15));
    EXPECT_TRUE(paused.contains(35));
}

TEST(PausedCalls, AResumeThatBeganBeforeThePauseHidesNothing) {
    PausedCalls paused;
    paused.pauseAt(10);
    paused.resumeAt(8, 1);
    EXPECT_FALSE(paused.contains(11));
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope::test
