// Which repetition is the program's own loop.
#include <random>

#include "analysis/features/frames/frame_report.h"
#include "analysis/features/frames/process_options.h"
#include "analysis/features/registry.h"
#include "tests/analysis/report/program_test.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

using test::kMs;
using test::kUs;
using test::within;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Loops : public test::ProgramTest {
protected:
    /// Eight launches in each layer, and four round them.
    void forward(
        int layers = 6, const std::function<void()>& inLayer = [] {}) {
        program.launch("stem");
        repeat(layers, [&](int) {
            program.launchAll("layer", 8);
            inLayer();
        });
        program.launchAll("head", 3);
    }

    /// The backward pass is as long as the forward one and shares most of its kernels.
    void train() {
        forward();
        program.onThread(2);
        program.launch("loss gradient");
        repeat(6, [&](int) {
            program.launchAll("layer", 5);
            program.launchAll("gradient", 3);
        });
        program.onThread(1);
        program.launchAll("optimizer", 2);
    }

    std::vector<std::string> names() const { return column("frames", "name"); }
    std::vector<Nanos> counts() const { return column<Nanos>("frames", "count"); }
    std::vector<Nanos> kernels() const { return column<Nanos>("frames", "kernels"); }
};

TEST_F(Loops, AStepIsNeitherALayerNorTheStretchBetweenTwoLogs) {
    repeat(64, [&](int step) {
        train();
        if (step % 16 == 15) {
            program.readResult();
        }
    });
    finish();
    EXPECT_THAT(names(), ElementsAre("step"));
    EXPECT_THAT(counts(), ElementsAre(64));
    EXPECT_THAT(kernels(), ElementsAre(103));
}

TEST_F(Loops, ThePeriodIsTheStepTimeHoweverFarTheHostRunsAhead) {
    repeat(20, [&](int) { train(); });
    finish();
    EXPECT_THAT(first("frames", "period_ns"), within(0.001, 103 * 101 * kUs));
    EXPECT_GT(first("frames", "p50_ns"), 5 * first("frames", "period_ns"));
    EXPECT_EQ(framesOf(analysis).at(0).pace.isPaced, false);
}

TEST_F(Loops, ALibrarysRangeRoundASliverIsNoFrame) {
    repeat(10, [&](int) {
        program.inRange(
            "scan", [&] { program.launch("scan", 2 * kUs); }, "SomeLibrary");
        forward();
        program.synchronize();
    });
    finish();
    EXPECT_THAT(names(), ElementsAre("step"));
    EXPECT_THAT(kernels(), ElementsAre(53));
}

TEST_F(Loops, TwoEnginesAndTheirCopiesAreOneLoop) {
    repeat(12, [&](int) {
        program.copy(TransferKind::HostToDevice, 1 << 20);
        for (const char* engine : {"detector", "classifier"}) {
            program.inRange(
                "ExecutionContext::enqueue", [&] { program.launchAll(engine, 20); }, "TensorRT");
            program.synchronize();
        }
        program.readResult();
    });
    finish();
    EXPECT_THAT(names(), ElementsAre("step"));
    EXPECT_THAT(counts(), ElementsAre(12));
    EXPECT_GT(first("frames", "mean.copying_ns"), 40 * kUs);
}

TEST_F(Loops, RangesRoundStagesAreOneLoop) {
    repeat(12, [&](int) {
        program.inRange("forward", [&] { forward(); });
        program.inRange("backward", [&] { program.launchAll("gradient", 90); });
        program.synchronize();
    });
    finish();
    EXPECT_THAT(names(), ElementsAre("step"));
    EXPECT_THAT(kernels(), ElementsAre(142));
}

TEST_F(Loops, TheProgramsOwnRangeNamesTheStepAndNotTheEpoch) {
    repeat(3, [&](int) {
        program.inRange("epoch",
                        [&] { repeat(20, [&](int) { program.inRange("batch", [&] { train(); }); }); });
    });
    finish();
    EXPECT_THAT(names(), ElementsAre("batch"));
    EXPECT_THAT(counts(), ElementsAre(60));
}

TEST_F(Loops, ARangeWhoseWorkVariesIsStillOneSeries) {
    repeat(30, [&](int step) {
        program.inRange("update", [&] {
            forward();
            program.launchAll("optimizer", step % 3 == 2 ? 30 : 0);
            program.synchronize();
        });
    });
    finish();
    EXPECT_THAT(counts(), ElementsAre(30));
}

TEST_F(Loops, LayersThatWaitForTheGpuAreStillLayers) {
    repeat(10, [&](int) {
        program.launchAll("embed", 5);
        forward(32, [&] { program.readResult(); });
    });
    finish();
    EXPECT_THAT(counts(), ElementsAre(10));
}

TEST_F(Loops, ALanguageModelsFrameIsAToken) {
    int tokens = 0;
    for (const int length : {9, 23, 14, 31}) {
        program.launchAll("prepare", 7);
        repeat(length, [&](int) {
            program.launch("indexSelectSmallIndex");
            program.readResult();
            forward();
            program.launch("reduce_kernel<ArgMaxOps>");
            program.readResult();
            ++tokens;
        });
    }
    finish();
    EXPECT_THAT(names(), ElementsAre("token"));
    EXPECT_THAT(counts(), ElementsAre(tokens));
}

TEST_F(Loops, TwoNetworksOfTheSameKernelsMakeOneStep) {
    repeat(40, [&](int) {
        for (const int size : {64, 784}) {
            program.useBlocks(size);
            train();
        }
        program.launch("average");
    });
    finish();
    EXPECT_THAT(kernels(), ElementsAre(207));
}

TEST_F(Loops, StepsWhoseKernelsFollowTheSizeOfTheirInputAreOneLoop) {
    std::mt19937 random(1);
    repeat(100, [&](int) {
        const std::array variants{random() % 30, random() % 30, random() % 30};
        program.launchAll("embed", 3);
        repeat(6, [&](int) {
            for (const auto variant : variants) {
                program.launch("gemm " + std::to_string(variant));
            }
            program.launchAll("norm", 2);
        });
        program.readResult();
    });
    finish();
    EXPECT_THAT(counts(), ElementsAre(100));
}

TEST_F(Loops, ChunksInSeveralStreamsAreOneStep) {
    repeat(10, [&](int) {
        repeat(8, [&](int stream) {
            program.onStream(stream);
            program.copy(TransferKind::HostToDevice, 1 << 20);
            program.launch("filter");
            program.copy(TransferKind::DeviceToHost, 1 << 20);
        });
        program.synchronize();
    });
    finish();
    EXPECT_THAT(counts(), ElementsAre(10));
}

TEST_F(Loops, OnePassThroughEqualLayersHasNoFrames) {
    forward(48);
    program.synchronize();
    finish();
    EXPECT_THAT(names(), IsEmpty());
}

TEST_F(Loops, LayersInAGraphOrInGraphsOfTheirOwnAreNoFrames) {
    program.launch("stem");
    repeat(24, [&](int layer) {
        program.launchGraph({"norm", "gemm", "norm", "gemm", "norm", "gemm"}, 1 + 10 * layer);
        program.launch("attention");
    });
    program.launch("head");
    finish();
    EXPECT_THAT(names(), IsEmpty());
}

TEST_F(Loops, OneGraphLaunchedAgainAndAgainIsALoop) {
    program.launch("initialise");
    repeat(9, [&](int) {
        program.launch("stage input");
        program.launchGraph({"norm", "gemm", "norm", "gemm", "norm", "gemm"}, 1);
    });
    finish();
    EXPECT_THAT(counts(), ElementsAre(9));
}

TEST_F(Loops, ATimedLoopBetweenTwoSyncsNeedsNoOtherSign) {
    program.launch("initialise");
    program.synchronize();
    repeat(20, [&](int) { forward(); });
    program.synchronize();
    finish();
    EXPECT_THAT(counts(), ElementsAre(20));
    EXPECT_THAT(kernels(), ElementsAre(52));
}

TEST_F(Loops, UploadsAtStartUpAreNoFramesAndNoPartOfTheSteadyPart) {
    repeat(40, [&](int) {
        program.call("cudaMalloc", 20 * kMs);
        program.copy(TransferKind::HostToDevice, 1 << 20);
        program.synchronize();
    });
    program.launch("initialise");
    program.work(900 * kMs);
    program.launchAll("solve", 2, 70 * kMs);
    finish();
    EXPECT_THAT(names(), IsEmpty());
    EXPECT_THAT(first("processes", "steady_ns"), within(0.01, 140 * kMs));
    EXPECT_THAT(findings(), IsEmpty());
}

TEST_F(Loops, ATunerIsSetUpEvenIfItDoesMoreWork) {
    repeat(5, [&](int variant) {
        program.work(300 * kMs);
        program.call("cuModuleLoadData", kMs);
        repeat(30, [&](int) {
            program.launch("flush cache", kMs);
            program.launch("gemm", (variant + 1) * 200 * kUs);
            program.synchronize();
        });
    });
    repeat(30, [&](int) {
        forward();
        program.readResult();
    });
    finish();
    EXPECT_THAT(kernels(), ElementsAre(52));
    EXPECT_THAT(findings(), IsEmpty());
}

TEST_F(Loops, ValidationIsALoopOfItsOwnAndNoPartOfThePeriod) {
    repeat(3, [&](int) {
        repeat(25, [&](int) {
            train();
            program.readResult();
        });
        repeat(10, [&](int) {
            program.launchAll("evaluate", 40);
            program.readResult();
        });
    });
    finish();
    EXPECT_THAT(counts(), ElementsAre(75, 30));
    EXPECT_THAT(column<Nanos>("frames", "period_ns"),
                ElementsAre(within(0.01, 10'420 * kUs), within(0.01, 4060 * kUs)));
}

TEST_F(Loops, AFrameThatTheTraceHoldsOnlyPartOfIsLeftOut) {
    program.launchAll("head", 3);
    program.synchronize();
    repeat(5, [&](int) {
        forward();
        program.synchronize();
    });
    program.launch("stem");
    program.launchAll("layer", 8);
    finish();
    EXPECT_THAT(counts(), ElementsAre(5));
    EXPECT_THAT(column<Nanos>("frame_times", "on_gpu_ns"), Each(5200 * kUs));
}

TEST_F(Loops, StreamsInTurnAndThreadsOfAPoolAreOneLoop) {
    std::mt19937 random(1);
    repeat(60, [&](int step) {
        program.onThread(1 + static_cast<int>(random() % 5));
        program.onStream(step % 3);
        forward();
        program.readResult();
        program.work(static_cast<Nanos>(random() % (2 * kMs)));
    });
    finish();
    EXPECT_THAT(counts(), ElementsAre(60));
}

TEST_F(Loops, WarmUpAndPausesAreNoPartOfThePeriod) {
    repeat(30, [&](int step) {
        forward();
        program.synchronize();
        program.work(step == 2 ? 3000 * kMs : 0);
        if (step == 20) {
            program.pause(500 * kMs);
        }
    });
    finish();
    EXPECT_EQ(first("frames", "warm_up"), 3);
    EXPECT_THAT(first("frames", "period_ns"), within(0.01, 5260 * kUs));
    EXPECT_THAT(findings(), IsEmpty());
}

TEST_F(Loops, RandomNestsGiveTheStepThatWasWritten) {
    for (std::uint32_t seed = 0; seed < 60; ++seed) {
        SCOPED_TRACE(seed);
        std::mt19937 random(seed);
        const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
        test::Scene own;
        test::HostProgram host(own);
        std::vector<std::vector<int>> stages(1 + below(4));
        int launches = 1;
        for (std::vector<int>& stage : stages) {
            stage = {1 + below(12), 2 + below(10), below(3)};
            launches += stage[0] * stage[1];
        }
        const int steps = 6 + below(40);
        const int boundary = below(3);
        host.launchAll("initialise", below(20), 10 * kUs);
        repeat(steps, [&](int) {
            if (boundary == 0) {
                host.copy(TransferKind::HostToDevice, 1 << 16);
            }
            host.launch("stem");
            for (const std::vector<int>& stage : stages) {
                repeat(stage[0], [&](int) {
                    host.launchAll("block " + std::to_string(stage[2]), stage[1], (50 + below(100)) * kUs);
                });
            }
            if (boundary > 0) {
                host.synchronize();
                host.work(boundary == 2 ? (2000 + below(3000)) * kUs : 0);
            }
        });
        const Analysis found = analyse(own.finish());
        ASSERT_EQ(framesOf(found).size(), 1U);
        EXPECT_NEAR(static_cast<double>(framesOf(found)[0].frames.size()), steps, 1);
        EXPECT_EQ(framesOf(found)[0].frames.back().kernels, launches);
    }
}

class TwoProcesses : public test::ProgramTest {
protected:
    TwoProcesses() {
        for (const int pid : {1, 2}) {
            scene.sink().catalog().editProcess(scene.process(pid)).name = pid == 1 ? "camera.py" : "train.py";
            for (Nanos at = 10 * kMs; at < 200 * kMs; at += 20 * kMs) {
                scene.range(pid, at, at + 9 * kMs, "frame").range(pid, at + 4 * kMs, at + 8 * kMs, "bs=8");
                scene.kernel(pid, at + kMs, at + 4 * kMs,
                             {.name = "a", .gpu = pid - 1, .launchedAt = at + kUs});
                scene.kernel(pid, at + 5 * kMs, at + 8 * kMs,
                             {.name = "b", .gpu = pid - 1, .launchedAt = at + 5 * kMs});
            }
        }
    }
};

TEST_F(TwoProcesses, EachMayHaveADeadlineOfItsOwn) {
    finish({.deadlines = {{5 * kMs, "camera.py"}, {50 * kMs, ""}}});
    EXPECT_THAT(column<Nanos>("frames", "deadline_ns"), ElementsAre(5 * kMs, 50 * kMs));
    EXPECT_THAT(column<Nanos>("frames", "deadline_misses"), ElementsAre(10, 0));
    EXPECT_THAT(column<Nanos>("deadline_misses", "pid"), Each(1));
}

TEST_F(TwoProcesses, EachMayHaveAMarkerOfItsOwn) {
    finish({.frames = {"2=bs=8"}});
    EXPECT_THAT(column("frames", "name"), ElementsAre("frame", "bs=8"));
}

TEST_F(TwoProcesses, AMarkerMayHoldAnEqualsSign) {
    finish({.frames = {"bs=8"}});
    EXPECT_THAT(column("frames", "name"), ElementsAre("bs=8", "bs=8"));
}

TEST_F(TwoProcesses, NotedInARunningRecordingAMarkerMayHoldAnEqualsSignOrNameAProcessToCome) {
    noteSettings({.frames = {"train.py=frame", "bs=8", "later.py=step"}}, scene.sink().catalog());
    finish();
    EXPECT_THAT(column("frames", "name"), ElementsAre("bs=8", "frame"));
}

TEST_F(TwoProcesses, WhatIsNotedOfOneOverrulesWhatIsLaterNotedOfAll) {
    noteSettings(
        {.frames = {"train.py=frame", "bs=8"}, .deadlines = {{kMs, "2"}, {2 * kMs, ""}, {3 * kMs, ""}}},
        scene.sink().catalog());
    finish();
    EXPECT_THAT(column("frames", "name"), ElementsAre("bs=8", "frame"));
    EXPECT_THAT(deadlinesOf(analysis), ElementsAre(3 * kMs, kMs));
}

TEST_F(TwoProcesses, AnUnknownProcessIsAnErrorThatListsTheKnown) {
    EXPECT_THAT(
        [&] {
            finish({.deadlines = {{kMs, "camera"}}});
        },
        testing::ThrowsMessage<Error>(HasSubstr("'camera'. The trace has camera.py 1 and train.py 2")));
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
