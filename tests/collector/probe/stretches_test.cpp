#include "collector/probe/stretches.h"

#include <gmock/gmock.h>

#include "collector/probe/probe_events.h"
#include "tests/doubles/round_robin.h"
#include "tests/support/collecting_sink.h"

namespace slicescope::probe {
namespace {
namespace THIS_FILE {

using stand_in::RoundRobin;
using testing::ElementsAre;

constexpr Nanos kUs = 1000;
constexpr Nanos kGpuLead = 5'000'000'000;

class ProbeLogs : public testing::Test {
protected:
    void write(const std::vector<Jump>& jumps, Nanos lastSeen) {
        std::ranges::copy(jumps, log.jumps.begin());
        log.watch = {.lastSeen = lastSeen, .jumpCount = std::ssize(jumps)};
    }

    /// Both processes launch once, at 1 ms on the host's clock, for 200 ms.
    void play(const RoundRobin& gpu) {
        const int waves = gpu.preemptsBlocks ? 1 : 10'000;
        for (const int seat : {0, 1}) {
            Observation& one = seen[seat];
            one.pid = 100 + seat;
            one.launchCount = 1;
            one.calls[0] = {1000 * kUs, 1005 * kUs};
            playProbe(gpu, seat, kGpuLead + 1000 * kUs, waves, {.watchFor = 200'000 * kUs / waves},
                      {one.log.watch, one.log.launches[0], one.log.jumps.data()});
        }
    }

    Contest contest() const { return contestOf(stretchesOf(seen[0].log), stretchesOf(seen[1].log)); }

    std::vector<Observation> seen{2};
    KernelLog& log = seen[0].log;
};

TEST_F(ProbeLogs, StretchesLieBetweenJumps) {
    EXPECT_THAT(stretchesOf(log), testing::IsEmpty());
    write({{0, 1000}, {3000, 6000}, {8000, 11000}}, 11500);
    EXPECT_THAT(stretchesOf(log),
                ElementsAre(Stretch{1000, 3000}, Stretch{6000, 8000}, Stretch{11000, 11500}));
}

TEST_F(ProbeLogs, JumpsMayBeLoggedOutOfOrderAndLoneReadingsAreNoStretch) {
    write({{0, 1000}, {6000, 11000}, {3000, 6000}}, 12000);
    EXPECT_THAT(stretchesOf(log), ElementsAre(Stretch{1000, 3000}, Stretch{11000, 12000}));
}

TEST_F(ProbeLogs, AFullLogEndsAtItsLastJumpAndIsAProblem) {
    std::vector<Jump> jumps(KernelLog::kMostJumps);
    std::ranges::generate(jumps, [time = Nanos{0}]() mutable {
        return time += 1000, Jump{time, time + 600};
    });
    write(jumps, 99'000'000);
    log.watch.jumpCount += 7;
    EXPECT_EQ(stretchesOf(log).size(), jumps.size() - 1);
    EXPECT_EQ(stretchesOf(log).back().end, jumps.back().from);

    seen[0].launchCount = 1;
    log.launches[0] = {1600, 99'000'000};
    test::CollectingSink sink;
    addEvents(seen, sink);
    EXPECT_FALSE(sink.catalog().complete());
    EXPECT_THAT(sink.catalog().problems(), ElementsAre(testing::Field(&Problem::count, 7)));
}

TEST_F(ProbeLogs, SmIdsAreGivenAsRanges) {
    EXPECT_EQ(smIdsOf(log), "");
    for (const int sm : {0, 1, 2, 3, 8, 10, 11, 1023}) {
        log.ranOnSm[sm] = 1;
    }
    EXPECT_EQ(smIdsOf(log), "0-3,8,10-11,1023");
    EXPECT_EQ(smCountOf(log), 8);
}

TEST_F(ProbeLogs, EventsShareOneClockOnWhichNoKernelPrecedesItsLaunch) {
    play({});
    test::CollectingSink sink;
    addEvents(seen, sink);
    ASSERT_EQ(sink.kernels.size(), 2);
    EXPECT_EQ(std::min(sink.kernels[0].start, sink.kernels[1].start), 1000 * kUs);
    const Nanos offset = sink.kernels[0].start - log.launches[0].first;
    std::array<std::vector<Stretch>, 2> stretches;
    for (const ContextSwitch& event : sink.switches) {
        if (event.entered) {
            stretches.at(event.context).push_back({event.time - offset});
        } else {
            stretches.at(event.context).back().end = event.time - offset;
        }
    }
    EXPECT_THAT(stretches, ElementsAre(stretchesOf(seen[0].log), stretchesOf(seen[1].log)));
    EXPECT_EQ(sink.catalog().factText(kNone, "switch_source"), "kernel_clock");
    EXPECT_TRUE(sink.catalog().complete());
}

TEST_F(ProbeLogs, ProcessesThatRunAtOnceHaveNoSwitches) {
    play({.seats = 1});
    EXPECT_TRUE(contest().concurrent);
    test::CollectingSink sink;
    addEvents(seen, sink);
    EXPECT_THAT(sink.switches, testing::IsEmpty());
    EXPECT_EQ(sink.catalog().factText(0, "mps"), "yes");
}

TEST(ProbeContest, ProcessesThatNeverMeetHaveNone) {
    const Contest contest = contestOf(std::array{Stretch{0, 1000}}, std::array{Stretch{2000, 3000}});
    EXPECT_EQ(contest.length, 0);
    EXPECT_FALSE(contest.concurrent);
}

TEST(ProbeContest, RivalsAreNoticedEvenIfTheyFillEveryGap) {
    const Contest contest = contestOf(
        std::array{Stretch{0, 400 * kUs}, Stretch{2000 * kUs, 2400 * kUs}, Stretch{4000 * kUs, 4400 * kUs}},
        std::array{Stretch{1000 * kUs, 1400 * kUs}, Stretch{3000 * kUs, 3400 * kUs}});
    EXPECT_EQ(contest.foreignTurns, 2);
    EXPECT_EQ(contest.foreignTime, 1200 * kUs);
}

/// The run time and the tick in microseconds, and whether blocks can be preempted.
class ProbedGpus : public ProbeLogs, public testing::WithParamInterface<std::tuple<int, int, bool>> {
protected:
    RoundRobin gpu{.running = std::get<0>(GetParam()) * kUs,
                   .tick = std::get<1>(GetParam()) * kUs,
                   .preemptsBlocks = std::get<2>(GetParam())};
};

TEST_P(ProbedGpus, EveryWholeStretchIsTheRunTimeToATickAndABlock) {
    play(gpu);
    const std::vector<Stretch> stretches = stretchesOf(log);
    ASSERT_GE(stretches.size(), 3);
    const Nanos overrun = gpu.preemptsBlocks ? 0 : std::max(20 * kUs, gpu.tick);
    for (const Stretch& stretch : std::span(stretches).subspan(1, stretches.size() - 2)) {
        ASSERT_GE(stretch.length(), gpu.running - gpu.tick - kUs);
        ASSERT_LE(stretch.length(), gpu.running + gpu.tick + overrun);
    }
    EXPECT_EQ(clockStepOf(seen), gpu.tick);
    EXPECT_FALSE(contest().concurrent);
    EXPECT_EQ(contest().foreignTurns, 0);
}

TEST_P(ProbedGpus, AThirdProcessIsNoticed) {
    gpu.seats = 3;
    play(gpu);
    const Contest found = contest();
    EXPECT_THAT(static_cast<double>(found.foreignTime) / static_cast<double>(found.length),
                testing::DoubleNear(0.35, 0.1));
}

INSTANTIATE_TEST_SUITE_P(SlicesAndClocks, ProbedGpus,
                         testing::Combine(testing::Values(420, 2090, 20'000), testing::Values(1, 32),
                                          testing::Bool()));

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope::probe
