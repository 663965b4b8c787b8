#include <numeric>

#include "analysis/features/frames/frame_report.h"
#include "analysis/features/slow_frames/slow_frame_report.h"
#include "tests/analysis/report/program_test.h"
#include "tests/support/simulator.h"

namespace slicescope::test {
namespace {
namespace THIS_FILE {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr Nanos kBeat = 33 * kMs;
constexpr int kFrames = 90;
constexpr int kOdd = 50;

class SlowFrames : public ProgramTest {
protected:
    /// A frame on each tick that finds the program free. `middle` launches between the upload and the
    /// download.
    void runCamera(const std::function<void(bool isOdd)>& middle,
                   const std::function<void(bool isOdd)>& before = {}) {
        repeat(kFrames, [&](int index) {
            program.sleepUntil((program.now() / kBeat + 1) * kBeat + index % 7 * kUs);
            before ? before(index == kOdd) : void();
            program.copy(TransferKind::HostToDevice, 1 << 20);
            middle(index == kOdd);
            program.readResult();
        });
    }
    void runNetwork() { program.launchAll("layer", 20, 200 * kUs); }

    /// Its cause and its subject, if it is the only slow frame, and has about that much extra time.
    std::string theSlowFrame(Nanos extra, const AnalysisOptions& options = {}) {
        finish(options);
        EXPECT_THAT(column<std::int64_t>("frames", "count"), ElementsAre(kFrames));
        EXPECT_THAT(column<std::int64_t>("slow_frames", "index"), ElementsAre(kOdd));
        const Scope scope(analysis, kAllTime);
        const FrameExplanation why = slowFramesOf(scope).explained.at(0).why;
        EXPECT_NEAR(static_cast<double>(why.extra), static_cast<double>(extra),
                    static_cast<double>(extra) / 20);
        EXPECT_NEAR(static_cast<double>(why.parts.at(0).time), static_cast<double>(extra),
                    static_cast<double>(extra) / 10);
        return std::string(nameOf(why.cause)) + " " + why.subject;
    }
    std::string words() const { return column("slow_frames", "explanation").at(0); }
    ThreadId mainThread() { return scene.sink().catalog().threadOf(scene.process(1), 1); }
};

TEST_F(SlowFrames, AnEvenLoopHasNone) {
    runCamera([&](bool) { runNetwork(); });
    finish({.deadlines = {{20 * kMs}}});
    EXPECT_THAT(column("slow_frames", "cause"), IsEmpty());
    EXPECT_THAT(column("slow_causes", "cause"), IsEmpty());
}

TEST_F(SlowFrames, APauseOfTheHostGoesByItsRange) {
    runCamera([&](bool isOdd) {
        program.inRange("decode 7", [&] { program.work(isOdd ? 20 * kMs : 200 * kUs); });
        runNetwork();
    });
    EXPECT_EQ(theSlowFrame(20 * kMs), "host the range decode");
}

TEST_F(SlowFrames, APauseBeforeTheFirstLaunchIsALateStart) {
    runCamera([&](bool) { runNetwork(); }, [&](bool isOdd) { program.work(isOdd ? 25 * kMs : 0); });
    EXPECT_EQ(theSlowFrame(25 * kMs), "host ");
    EXPECT_NEAR(static_cast<double>(first("slow_frames", "late_start_ns")), 25.0 * kMs, 0.1 * kMs);
}

TEST_F(SlowFrames, APreemptedThreadNamesWhoHadItsCore) {
    Nanos runningSince = 1;
    runCamera([&](bool isOdd) {
        if (isOdd) {
            scene.sink().add(ThreadSpan{.start = runningSince,
                                        .end = program.now(),
                                        .thread = mainThread(),
                                        .state = ThreadState::Running});
            scene.sink().add(ThreadSpan{program.now(), runningSince = program.now() + 12 * kMs, mainThread(),
                                        0, 77, 77, scene.sink().catalog().intern("updatedb"),
                                        ThreadState::Runnable});
            program.work(12 * kMs);
        }
        runNetwork();
    });
    scene.sink().add(ThreadSpan{
        .start = runningSince, .end = program.now(), .thread = mainThread(), .state = ThreadState::Running});
    EXPECT_EQ(theSlowFrame(12 * kMs), "preempted updatedb 77");
}

TEST_F(SlowFrames, AKernelOfTheUsualSizeIsSlower) {
    runCamera([&](bool isOdd) {
        runNetwork();
        program.launch("nms", isOdd ? 9 * kMs : kMs);
    });
    EXPECT_EQ(theSlowFrame(8 * kMs), "slower_kernel nms");
}

TEST_F(SlowFrames, MoreBlocksAreMoreWork) {
    runCamera([&](bool isOdd) {
        program.useBlocks(isOdd ? 400 : 100);
        program.launchAll("layer", 20, (isOdd ? 800 : 200) * kUs);
    });
    EXPECT_THAT(theSlowFrame(12 * kMs), testing::StartsWith("more_work layer"));
    EXPECT_THAT(words(), HasSubstr("4.0 times the threads"));
}

class OtherKernels : public SlowFrames, public testing::WithParamInterface<std::tuple<int, int>> {};

/// A library picks other kernels for another size, so the frame may have any of the usual ones, or none.
TEST_P(OtherKernels, AreStillOneFrameWithMoreWork) {
    const auto [usualRuns, others] = GetParam();
    runCamera([&, usualRuns = usualRuns, others = others](bool isOdd) {
        program.useBlocks(isOdd ? 1000 : 10);
        program.launchAll("wide", isOdd ? others : 0, 16 * kMs / others);
        repeat(isOdd ? usualRuns : 1, [&](int) { runNetwork(); });
    });
    EXPECT_THAT(theSlowFrame((12 + 4 * usualRuns) * kMs), testing::StartsWith("more_work"));
}

INSTANTIATE_TEST_SUITE_P(SlowFrames, OtherKernels,
                         testing::Combine(testing::Values(0, 1, 2), testing::Values(3, 20, 45, 400)));

TEST_F(SlowFrames, ASlowCopyAnAllocationAndPagingAreToldApart) {
    int index = 0;
    runCamera([&](bool) {
        ++index;
        program.copy(TransferKind::HostToDevice, 48'000'000,
                     index == 20 ? MemoryKind::Pageable : MemoryKind::Pinned);
        program.synchronize();
        index == 40 ? void(program.call("cudaMalloc", 9 * kMs)) : void();
        if (index == 60) {
            scene.sink().add(MemoryEvent{.start = program.now() + kMs / 2,
                                         .end = program.now() + 7 * kMs,
                                         .amount = 1,
                                         .process = scene.process(1),
                                         .kind = MemoryEvent::Kind::GpuFaultGroup});
        }
        program.launch("filter", index == 60 ? 7500 * kUs : kMs);
    });
    finish();
    EXPECT_THAT(column("slow_frames", "cause"), ElementsAre("memory", "memory", "copy"));
    EXPECT_THAT(column("slow_frames", "subject"),
                ElementsAre("cudaMalloc", "page faults and migrations", "host_to_device"));
}

TEST_F(SlowFrames, AClockThatFellExplainsSlowerKernels) {
    const CounterId clock = scene.sink().catalog().addCounter({Quantity::GpuClock, "", "sysfs", "", 0});
    runCamera([&](bool isOdd) {
        for (Nanos time = -5 * kMs; time < 25 * kMs; time += 5 * kMs) {
            scene.sink().add(Sample{program.now() + time, isOdd ? 400'000'000 : 1'200'000'000, clock});
        }
        program.launchAll("layer", 20, (isOdd ? 600 : 200) * kUs);
    });
    EXPECT_EQ(theSlowFrame(8 * kMs), "clock ");
    EXPECT_THAT(words(), HasSubstr("about 400 MHz from 1200"));
}

TEST_F(SlowFrames, FramesThatAreAllLateAreNotBlamedOnAnything) {
    runCamera([&](bool) { runNetwork(); });
    finish({.deadlines = {{kMs}}});
    EXPECT_THAT(column("slow_causes", "cause"), ElementsAre("usual"));
    EXPECT_EQ(first("slow_causes", "deadline_misses"), kFrames);
}

TEST_F(SlowFrames, ARivalsBurstIsNamedWithItsKernel) {
    for (const bool hasRecords : {true, false}) {
        Machine machine{.duration = 3 * kSecond};
        machine.programs = {
            {.kernels = {400 * kUs, 600 * kUs},
             .burst = 16,
             .period = kBeat,
             .switchRecords = hasRecords,
             .nvtx = true},
            {.kernels = {5 * kMs}, .life = {1500 * kMs, 1600 * kMs}, .switchRecords = hasRecords}};
        Scene shared;
        simulate(machine, 1, shared);
        report = buildReport(analyse(shared.finish()));
        EXPECT_THAT(column("slow_causes", "cause"), testing::Each("rival"));
        EXPECT_EQ(column("slow_causes", "subject").at(0), "app 2");
        EXPECT_THAT(words(), HasSubstr("above all to its "));
    }
}

TEST_F(SlowFrames, EveryInstantCountsOnceAndThePartsAddUp) {
    for (std::uint32_t seed = 0; seed < 6; ++seed) {
        Machine machine{.noise = 0.4, .launchCalls = seed % 3 != 0, .duration = 600 * kMs};
        machine.programs = {
            {.kernels = {100 * kUs, 900 * kUs},
             .burst = 9,
             .period = 20 * kMs,
             .switchRecords = seed % 2 == 0,
             .nvtx = true},
            {.kernels = {3 * kMs, 50 * kUs}, .burst = 4, .pause = 7 * kMs, .switchRecords = seed % 2 == 0}};
        Scene shared;
        simulate(machine, seed, shared);
        const Analysis whole = analyse(shared.finish());
        ASSERT_FALSE(framesOf(whole).empty());
        for (const FrameSeries& series : framesOf(whole)) {
            for (const Frame& frame : series.frames) {
                double all = 0;
                double lost = 0;
                for (const auto& [key, entry] : accountFor(whole, series, frame, frame.start).entries) {
                    all += entry.time;
                    lost += key.first == SlowCause::Rival ? entry.time : 0;
                }
                ASSERT_EQ(all, static_cast<double>(spanOf(frame).length()));
                ASSERT_EQ(lost, static_cast<double>(frame.lost));
                const FrameExplanation why = explain(whole, series, frame);
                ASSERT_EQ(std::accumulate(why.parts.begin(), why.parts.end(), Nanos{0},
                                          [](Nanos sum, const FramePart& part) { return sum + part.time; }),
                          why.lateStart + spanOf(frame).length() - why.usual);
            }
        }
    }
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope::test
