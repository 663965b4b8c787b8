#include "analysis/features/frames/pacing.h"

#include <random>

#include "tests/analysis/report/program_test.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

using test::kMs;
using test::kUs;
using test::within;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Pace paceOf(std::span<const Span> frames) { return findPace({&frames, 1}); }

Nanos around(std::mt19937& random, Nanos mean, Nanos deviation) {
    return mean + std::llround(std::normal_distribution<double>()(random) * static_cast<double>(deviation));
}

TEST(Pacing, AClockOfAnyRateShowsThroughJitterAndDroppedFrames) {
    int found = 0;
    for (std::uint32_t seed = 0; seed < 200; ++seed) {
        std::mt19937 random(seed);
        const auto beat = static_cast<Nanos>(3 * kMs + random() % (200 * kMs));
        std::vector<Span> frames;
        for (Nanos tick = 1; tick <= 100; ++tick) {
            const Nanos start = around(random, tick * beat, beat / 15);
            if (tick != 30 && tick != 71 && tick != 72) {
                frames.push_back({start, start + beat / 5});
            }
        }
        if (const Pace pace = paceOf(frames); pace.isPaced == true) {
            ++found;
            EXPECT_THAT(pace.beat, within(0.005, beat)) << seed;
            EXPECT_EQ(pace.dropped.size(), 3U) << seed;
        }
    }
    EXPECT_GE(found, 196);
}

TEST(Pacing, AFreeLoopIsSeldomTakenForAClockEvenAtACamerasRate) {
    for (const std::size_t count : {10, 24, 60, 100, 400}) {
        int mistaken = 0;
        for (std::uint32_t seed = 0; seed < 400; ++seed) {
            std::mt19937 random(seed);
            std::vector<Span> frames{{0, 10 * kMs}};
            while (frames.size() < count) {
                const Nanos start = frames.back().end + around(random, 23'333'333, 400 * kUs);
                frames.push_back({start, start + 10 * kMs});
            }
            mistaken += paceOf(frames).isPaced == true ? 1 : 0;
        }
        EXPECT_LE(mistaken, count < 100 ? 20 : count == 100 ? 4 : 0) << count;
    }
}

TEST(Pacing, AFreeLoopThatIsVerySteadyOrHasAPatternShowsNoClock) {
    std::mt19937 random(1);
    for (const Nanos extra : {2 * kUs, 300 * kUs}) {
        std::vector<Span> frames{{0, 3 * kMs}};
        while (frames.size() < 100) {
            const Nanos start = frames.back().end + around(random, 2 * kMs, extra / 20) +
                                (frames.size() % 5 == 0 ? extra : 0);
            frames.push_back({start, start + 3 * kMs});
        }
        EXPECT_NE(paceOf(frames).isPaced, true) << extra;
    }
}

TEST(Pacing, AFewFramesSufficeWhereThePauseMakesUpForSlowOnes) {
    std::mt19937 random(1);
    std::vector<Span> frames;
    for (Nanos tick = 1; tick <= 14; ++tick) {
        const Nanos start = around(random, tick * 37 * kMs, 50 * kUs);
        frames.push_back({start, start + around(random, 9 * kMs, kMs)});
    }
    EXPECT_EQ(paceOf(frames).isPaced, true);
    EXPECT_EQ(paceOf(std::span(frames).first(4)).isPaced, std::nullopt);
}

class Paced : public test::ProgramTest {
protected:
    void runAt30Hz(const std::function<void()>& frame) {
        std::mt19937 random(1);
        repeat(60, [&](int tick) {
            program.sleepUntil(around(random, (tick + Nanos{1}) * 33'333'333, 100 * kUs));
            frame();
            program.readResult();
        });
        finish();
    }
};

TEST_F(Paced, ItsWaitIsHeadroomAndNoFinding) {
    runAt30Hz([&] { program.launchAll("layer", 40); });
    EXPECT_THAT(column<bool>("frames", "paced"), ElementsAre(true));
    EXPECT_THAT(findings(), IsEmpty());
    EXPECT_EQ(gap("host_late"), 0);
    EXPECT_GT(gap("headroom"), 1600 * kMs);
}

TEST_F(Paced, ItStillHearsThatItsLatencyIsMostlySlowLaunches) {
    runAt30Hz([&] {
        repeat(100, [&](int layer) {
            program.launch("layer " + std::to_string(layer), 5 * kUs);
            program.work(30 * kUs);
        });
    });
    ASSERT_THAT(findings(), ElementsAre("launch_bound"));
    EXPECT_EQ(first("findings", "frame_ns"), first("frames", "p50_ns"));
    EXPECT_THAT(first("findings", "fixed_frame_ns"), within(0.05, 520 * kUs));
    EXPECT_THAT(column("findings", "frame_measure"), ElementsAre("latency"));
}

TEST_F(Paced, TooFewFramesToShowAClockMakeTheCostConditional) {
    repeat(8, [&](int tick) {
        program.inRange("grab", [&] { program.sleepUntil((tick + Nanos{1}) * 33'333'333); });
        program.launchAll("layer", 40);
        program.readResult();
    });
    finish();
    EXPECT_THAT(column("findings", "message"),
                ElementsAre(testing::AllOf(HasSubstr("If it was not, that cost"),
                                           testing::Not(HasSubstr("That cost")))));
}

TEST_F(Paced, ALoopThatIsBusyForACamerasPeriodKeepsItsFinding) {
    std::mt19937 random(2);
    repeat(90, [&](int) {
        program.launch("model", 10 * kMs);
        program.synchronize();
        program.work(around(random, 23'320 * kUs, 400 * kUs));
    });
    finish();
    ASSERT_THAT(findings(), ElementsAre("host_late"));
    EXPECT_EQ(report.table("frames")->cell(report.table("frames")->rows.at(0), "paced"), Cell(false));
    EXPECT_EQ(first("findings", "frame_ns"), first("frames", "period_ns"));
    EXPECT_THAT(column("findings", "frame_name"), ElementsAre("step"));
}

/// Asks at once, and again after each sleep, as long as the GPU works.
void pollUntil(test::HostProgram& program, Nanos done, const std::function<void()>& sleep) {
    constexpr std::uint32_t kNotReady = 600;
    for (; program.now() < done; sleep()) {
        program.call("cudaStreamQuery", 2 * kUs, kNotReady);
    }
    program.call("cudaStreamQuery", 2 * kUs);
}

TEST_F(Paced, ALoopThatPollsIsFreeHoweverRegularItsSleeps) {
    std::mt19937 random(1);
    // Sleeps that end on the ticks of a timer are the hardest case.
    Nanos tick = program.now();
    repeat(40, [&](int) {
        program.launch("model", 3 * kMs);
        pollUntil(program, program.now() + 3 * kMs,
                  [&] { program.sleepUntil(around(random, tick += 2500 * kUs, 30 * kUs)); });
    });
    finish();
    EXPECT_THAT(column<bool>("frames", "paced"), ElementsAre(false));
    EXPECT_THAT(findings(), ElementsAre("host_late"));
}

TEST_F(Paced, ACameraMayPollForItsResult) {
    runAt30Hz([&] {
        program.launch("model", 10 * kMs);
        pollUntil(program, program.now() + 10 * kMs, [&] { program.work(kMs); });
    });
    EXPECT_THAT(column<bool>("frames", "paced"), ElementsAre(true));
}

TEST_F(Paced, ACameraMayAskAtEachTickWhetherItsLastFrameIsDone) {
    std::mt19937 random(1);
    repeat(60, [&](int tick) {
        program.sleepUntil(around(random, (tick + Nanos{1}) * 33'333'333, 100 * kUs));
        program.call("cudaEventQuery");
        program.launch("model", 10 * kMs);
        repeat(3, [&](int) {
            program.work(20 * kUs);
            program.call("cudaEventQuery", 2 * kUs, 600);
        });
    });
    finish();
    EXPECT_THAT(column<bool>("frames", "paced"), ElementsAre(true));
}

TEST_F(Paced, TheGilsRegularHandOverIsNoClock) {
    const ThreadId thread = scene.sink().catalog().threadOf(scene.process(1), 1);
    Nanos since = program.now();
    repeat(80, [&](int index) {
        program.launch("infer", (1000 + index * 37 % 500) * kUs);
        program.synchronize();
        scene.sink().add(ThreadSpan{
            .start = since, .end = program.now(), .thread = thread, .state = ThreadState::Running});
        since = (index + 1) * 7 * kMs;
        scene.sink().add(ThreadSpan{.start = program.now(),
                                    .end = since,
                                    .thread = thread,
                                    .state = index % 10 == 0 ? ThreadState::Asleep : ThreadState::Gil});
        program.sleepUntil(since);
    });
    finish();
    EXPECT_THAT(column<bool>("frames", "paced"), testing::ElementsAre(false));
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
