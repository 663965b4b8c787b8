#include "collector/agent/stacks/unwinding_budget.h"

#include <gtest/gtest.h>

namespace slicescope::test {
namespace {
namespace THIS_FILE {

using agent::UnwindingBudget;

constexpr Nanos kMs = kSecond / 1000;
constexpr Nanos kStart = 1000 * kSecond;

/// By how much a stretch of the program's own work grows, if it meets a new place every 50 µs.
Nanos heldDuring(UnwindingBudget budget, Nanos work, Nanos held = kMs / 5, Nanos onCpu = kMs / 5) {
    Nanos total = 0;
    for (Nanos done = 0; done < work; done += kMs / 20) {
        if (const Nanos now = kStart + done + total; budget.allows(now)) {
            budget.spend(now, held, onCpu);
            total += held;
        }
    }
    return total;
}

TEST(UnwindingBudget, HoldsAFrameAfterAnAttachByASeventhAndTwoMilliseconds) {
    EXPECT_EQ(heldDuring(UnwindingBudget(true), 35 * kMs) / kMs, 7);
}

TEST(UnwindingBudget, CountsAWaitForTheDisk) {
    EXPECT_EQ(heldDuring(UnwindingBudget(true), 35 * kMs, 10 * kMs), 10 * kMs);
}

TEST(UnwindingBudget, RecoversAtOnceFromAThreadThatWasStopped) {
    UnwindingBudget budget(true);
    budget.spend(kStart, 60 * kSecond, kMs);
    EXPECT_TRUE(budget.allows(kStart + 60 * kSecond));
}

TEST(UnwindingBudget, GivesAProgramThatStartsEveryStackOfItsFirstFrame) {
    EXPECT_EQ(heldDuring(UnwindingBudget(false), 35 * kMs), 700 * kMs / 5);
}

TEST(UnwindingBudget, GivesStacksThatNeverRepeatAHundredthOfTheTime) {
    for (const bool sparesFrames : {false, true}) {
        EXPECT_EQ(heldDuring(UnwindingBudget(sparesFrames), 99 * kSecond) / (10 * kMs), 125);
    }
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope::test
