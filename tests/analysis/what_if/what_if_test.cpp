#include <gmock/gmock.h>

#include <random>

#include "analysis/features/frames/frame_report.h"
#include "analysis/features/registry.h"
#include "analysis/features/what_if/what_if_report.h"
#include "collector/base/error.h"
#include "tests/support/matchers.h"
#include "tests/support/simulator.h"
#include "tests/support/stream_program.h"

namespace slicescope::what_if {
namespace {
namespace THIS_FILE {

using test::kMs;
using test::kUs;
using test::Scene;
using test::StreamProgram;
using test::within;
using testing::HasSubstr;

using Script = std::function<void(StreamProgram&)>;

Analysis run(const Script& frame, int frames = 40, const StreamProgram::Setup& setup = {},
             const std::function<void(Scene&)>& note = {}) {
    Scene scene;
    if (note) {
        note(scene);
    }
    StreamProgram program(scene, setup);
    for (int index = 0; index < frames; ++index) {
        const Nanos start = program.now();
        frame(program);
        program.nameSince(start, "frame");
    }
    return {scene.finish(), {.frames = {"frame"}}};
}

Prediction predictOne(const Analysis& analysis, const Change& change, std::size_t which = 0) {
    const Scope scope(analysis, kAllTime);
    return predict(scope, planOf(scope, change)).at(which);
}

Nanos periodOf(const Analysis& analysis) {
    return slicescope::periodOf(framesOf(analysis).at(0).steady()).value();
}
Estimate foreseen(const Analysis& analysis, const Change& change) {
    return predictOne(analysis, change).period.value().predicted.value();
}

double factorOf(const std::vector<NamedFactor>& factors, const std::string& name) {
    const auto found = std::ranges::find(factors, name, &NamedFactor::name);
    return found != factors.end() ? found->factor : 1;
}

void work(StreamProgram& program, const Change& change, const std::string& name, Nanos time) {
    const Nanos start = program.now();
    program.work(scaled(time, factorOf(change.ranges, name)));
    program.nameSince(start, name);
}

void launch(StreamProgram& program, const Change& change, const std::string& name, int stream, Nanos time) {
    if (const double factor = factorOf(change.kernels, name); factor > 0) {
        program.launch(stream, scaled(time, factor), 1, name);
    }
}

/// The same program for one seed, with the change made.
Script randomProgram(std::uint32_t seed, const Change& change) {
    return [seed, change](StreamProgram& program) {
        std::mt19937 random(seed);
        const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
        program.copy(1, TransferKind::HostToDevice, (50 + below(500)) * kUs, MemoryKind::Pageable);
        for (int step = 0; step < 14; ++step) {
            const int stream = 1 + below(3);
            const int kind = step < 4 ? step : below(8);
            const Nanos time = (100 + below(1500)) * kUs;
            if (kind < 2 || kind > 5) {
                launch(program, change, kind == 0 ? "first" : kind == 1 ? "second" : "other", stream, time);
            } else if (kind < 4) {
                work(program, change, kind == 2 ? "decode" : "log", time / 2);
            } else if (kind == 4) {
                program.join(stream, 1 + stream % 3);
            } else {
                program.copy(stream, TransferKind::HostToDevice, time / 8);
            }
        }
        program.synchronize();
    };
}

TEST(WhatIf, AgreesWithASimulationOfTheChangedProgram) {
    for (std::uint32_t seed = 0; seed < 60; ++seed) {
        std::mt19937 random(seed + 1000);
        const auto factor = [&] { return std::array{0.0, 0.25, 0.5, 1.0, 2.0, 5.0}.at(random() % 6); };
        const Change change{.kernels = {{"first", factor()}, {"second", factor()}},
                            .ranges = {{"decode", factor()}, {"log", factor()}}};
        const Analysis before = run(randomProgram(seed, {}), 12);
        EXPECT_LT(predictOne(before, {}).replayError, 0.002) << "seed " << seed;
        const Nanos truth = periodOf(run(randomProgram(seed, change), 12));
        const Estimate estimate = foreseen(before, change);
        EXPECT_THAT(estimate.likely, within(0.01, truth)) << "seed " << seed << ": " << change.flags();
        EXPECT_TRUE(estimate.low <= truth && truth <= estimate.high) << "seed " << seed;
    }
}

Script pipeline(const Change& change) {
    return [change](StreamProgram& program) {
        work(program, change, "prepare", 1500 * kUs);
        launch(program, change, "backbone", 1, 3 * kMs);
        program.join(2, 1);
        launch(program, change, "detect", 1, 2 * kMs);
        launch(program, change, "segment", 2, 1200 * kUs);
        program.synchronize();
    };
}

TEST(WhatIf, ThePathHasTheLongerBranchAndTheOtherHasSlack) {
    const Analysis analysis = run(pipeline({}));
    const Table table = buildTable({analysis, kAllTime}, kCriticalPathTable);
    const auto cell = [&](const char* name, const char* key) {
        return std::get<Nanos>(
            table.cell(*std::ranges::find(table.rows, Cell(name),
                                          [&](const Row& row) { return table.cell(row, "name"); }),
                       key));
    };
    EXPECT_THAT(cell("detect", "frame_ns"), within(0.01, 2 * kMs));
    EXPECT_THAT(cell("prepare", "frame_ns"), within(0.01, 1500 * kUs));
    EXPECT_EQ(std::tuple(cell("detect", "slack_ns"), cell("prepare", "slack_ns"), cell("segment", "ns")),
              std::tuple(0, 0, 0));
    EXPECT_THAT(cell("segment", "slack_ns"), within(0.01, 800 * kUs));

    const Table frames = buildTable({analysis, kAllTime}, kFramePathsTable);
    ASSERT_EQ(frames.rows.size(), 39U);
    Nanos whole = 0;
    for (const char* key : {"kernel_ns", "copy_ns", "host_ns", "call_ns", "rival_ns"}) {
        whole += std::get<Nanos>(frames.cell(frames.rows[5], key));
    }
    EXPECT_EQ(whole, periodOf(analysis));
}

TEST(WhatIf, SuggestionsAreRankedAndLeaveOutWhatGainsNothing) {
    const Analysis analysis = run(pipeline({}));
    std::vector<std::string> flags;
    for (const Suggestion& suggestion : suggest({analysis, kAllTime})) {
        flags.push_back(suggestion.change.flags());
    }
    EXPECT_THAT(flags, testing::ElementsAre("--drop-sync cudaDeviceSynchronize", "--kernel backbone=0.5",
                                            "--kernel detect=0.5", "--range prepare=0.5"));
}

TEST(WhatIf, SaysWhereTheLimitMovesTo) {
    const Prediction prediction =
        predictOne(run(pipeline({})), {.kernels = {{"backbone", 0}, {"detect", 0.1}, {"segment", 0.1}}});
    EXPECT_EQ(prediction.before.value().label(), "the GPU, above all backbone");
    EXPECT_EQ(prediction.after.value().label(), "the host, above all prepare");
}

TEST(WhatIf, SamplesOfALongTraceGiveTheSameAnswer) {
    const Analysis analysis = run(pipeline({}), 50'000);
    ASSERT_FALSE(samplesOf({analysis, kAllTime}, 0).isWhole);
    const Change change{.kernels = {{"detect", 0.25}}};
    EXPECT_THAT(foreseen(analysis, change).likely, within(0.002, periodOf(run(pipeline(change)))));
}

TEST(WhatIf, APacedLoopKeepsItsRateUntilItFallsBehind) {
    Analysis analysis = run([](StreamProgram& program) {
        program.work(10 * kMs - program.now() % (10 * kMs));
        program.launch(1, (3 + program.now() / (10 * kMs) % 3) * kMs);
        program.synchronize();
    });
    analysis.options.deadlines = {{50 * kMs}};
    const Prediction quicker = predictOne(analysis, {.kernels = {{"step", 0.5}}});
    ASSERT_TRUE(quicker.isPaced());
    EXPECT_THAT(quicker.period.value().predicted.value().likely, within(0.01, 10 * kMs));
    EXPECT_EQ(quicker.predictedMisses.value().likely, 0);
    const Prediction slower = predictOne(analysis, {.kernels = {{"step", 20}}});
    EXPECT_THAT(slower.period.value().predicted.value().likely, within(0.02, 80 * kMs));
    EXPECT_EQ(slower.predictedMisses.value().likely, 40);
}

Script smallKernels() {
    return [](StreamProgram& program) {
        for (int index = 0; index < 100; ++index) {
            program.work(15 * kUs);
            program.launch(1, 4 * kUs);
        }
        program.synchronize();
        program.work(kMs);
    };
}

TEST(WhatIf, AGraphLeavesTheKernelsAndTheHostsOwnWork) {
    EXPECT_THAT(foreseen(run(smallKernels()), {.graph = true}).likely, within(0.04, kMs + 400 * kUs));
}

TEST(WhatIf, TheTracersCostIsTakenOutWhereTheTraceTellsIt) {
    EXPECT_FALSE(predictOne(run(smallKernels()), {}).period.value().untraced);
    const Analysis analysis = run(smallKernels(), 40, {}, [](Scene& scene) {
        scene.sink().catalog().setFact(scene.process(1), facts::kTracer, TracerKind::Hooks);
        scene.sink().catalog().setFact(scene.process(1), facts::kLaunchCost, 4 * kUs);
    });
    const Forecast period = predictOne(analysis, {}).period.value();
    EXPECT_EQ(period.predicted.value().likely, period.recorded);
    EXPECT_THAT(period.recorded - period.untraced.value(), within(0.03, 620 * kUs));
    EXPECT_THAT(foreseen(analysis, {.kernels = {{"step", 1}}}).likely,
                within(0.001, period.untraced.value()));
}

TEST(WhatIf, PinnedCopiesGoByTheLinkThenByTheTableAndVanishOnAJetson) {
    // 24 MB, which take 2 ms.
    const Script upload = [](StreamProgram& program) {
        program.copy(1, TransferKind::HostToDevice, kMs, MemoryKind::Pageable);
        program.launch(1, kMs);
        program.synchronize();
    };
    const auto with = [&](const std::function<void(Catalog&)>& note) {
        return foreseen(run(upload, 20, {}, [&](Scene& scene) { note(scene.sink().catalog()); }),
                        {.pin = true});
    };
    const Estimate byTable =
        with([](Catalog& catalog) { catalog.addGpu({.integrated = false, .computeMajor = 8}); });
    const Estimate byLink =
        with([](Catalog& catalog) { catalog.setFact(facts::kLinkSpeed, 31'500'000'000); });
    EXPECT_THAT(byTable.likely, within(0.02, 2 * kMs));
    EXPECT_THAT(byLink.likely, within(0.02, 2 * kMs));
    EXPECT_LT(byLink.high, byTable.high - 500 * kUs);
    EXPECT_THAT(with([](Catalog& catalog) { catalog.addGpu({.integrated = true}); }).likely,
                within(0.03, kMs));
}

Analysis share(const test::Machine& machine) {
    Scene scene;
    simulate(machine, 1, scene);
    return {scene.finish()};
}

TEST(WhatIf, RivalsAndSlicesAgreeWithASimulationOfTheChangedMachine) {
    const test::Program camera{.kernels = {300 * kUs, 100 * kUs},
                               .burst = 15,
                               .period = 33 * kMs,
                               .switchRecords = true,
                               .nvtx = true};
    const test::Program busy{
        .kernels = {3 * kMs, 400 * kUs}, .burst = 6, .switchRecords = true, .nvtx = true};
    const Analysis three = share({.duration = 3000 * kMs, .programs = {camera, busy, busy}});
    const auto expectLike = [&](const Change& change, test::Machine changed) {
        changed.duration = 3000 * kMs;
        const Analysis truth = share(changed);
        const Scope scope(truth, kAllTime);
        EXPECT_THAT(predictOne(three, change).latency.value().predicted.value().likely,
                    within(0.12, summariseFrames(scope, framesOf(truth).at(0)).value().p50))
            << change.flags();
        EXPECT_THAT(predictOne(three, change, 1).period.value().predicted.value().likely,
                    within(0.04, summariseFrames(scope, framesOf(truth).at(1)).value().period.value()))
            << change.flags();
    };
    expectLike({.without = {"3"}}, {.programs = {camera, busy}});
    expectLike({.slice = 500 * kUs}, {.slice = 500 * kUs, .programs = {camera, busy, busy}});
    EXPECT_THAT(predictOne(three, {.alone = true}, 1).period.value().predicted.value().likely,
                within(0.02, periodOf(share({.programs = {busy}}))));
}

TEST(WhatIf, OneOfACrowdIsPlayedAloneAsItIsWithAllOfThem) {
    test::Machine machine{.duration = 1500 * kMs};
    for (int index = 1; index <= 10; ++index) {
        machine.programs.push_back(
            {.kernels = {index * (100 * kUs), 300 * kUs}, .burst = 8, .switchRecords = true, .nvtx = true});
    }
    const Analysis crowd = share(machine);
    const Scope scope(crowd, kAllTime);
    const Plan plan = planOf(scope, {.graph = true, .alone = true});
    const std::vector<Prediction> together = predict(scope, plan);
    ASSERT_EQ(together.size(), 10U);
    for (const Prediction& expected : together) {
        const Estimate own =
            predictFor(scope, expected.process, plan).value().period.value().predicted.value();
        const Estimate other = expected.period.value().predicted.value();
        EXPECT_EQ(std::tie(own.low, own.likely, own.high), std::tie(other.low, other.likely, other.high));
        EXPECT_LT(own.likely, expected.period.value().now() / 4);
    }
}

TEST(WhatIf, AnUnknownNameIsAnErrorThatListsTheNearest) {
    const Analysis analysis = run(pipeline({}));
    for (const auto& [change, message] : std::initializer_list<std::pair<Change, const char*>>{
             {{.kernels = {{"detcet", 2}}}, R"(contains "detcet". The nearest are "detect", )"},
             {{.ranges = {{"Prepar", 2}}}, R"(named "Prepar". The nearest are "prepare" and "frame".)"},
             {{.functions = {{"load", 2}}}, "The trace has no stacks."},
             {{.syncs = {"cudaStreamSynchronize"}},
              R"(The nearest are "cudaDeviceSynchronize" and "frame".)"},
             {{.without = {"7"}}, R"(the pid "7")"}}) {
        EXPECT_THAT([&] { predictOne(analysis, change); }, testing::ThrowsMessage<Error>(HasSubstr(message)));
    }
}

TEST(WhatIf, NothingIsPredictedWithoutCallsOrWithLostRecords) {
    const Change change{.kernels = {{"detect", 0.5}}};
    const Prediction blind = predictOne(run(pipeline({}), 40, {.recordsCalls = false}), change);
    EXPECT_THAT(blind.whyNot, HasSubstr("no calls"));
    EXPECT_FALSE(blind.main().predicted);

    const Prediction holed = predictOne(run([](StreamProgram& program) {
                                            pipeline({})(program);
                                            program.call("cudaLaunchKernel", program.now() + 5 * kUs);
                                        }),
                                        change);
    EXPECT_THAT(holed.whyNot, HasSubstr("missing"));
    EXPECT_FALSE(holed.main().predicted);
}

TEST(WhatIf, AFactorIsANumberFromZeroToAThousand) {
    EXPECT_EQ(parseNamedFactor("a=b=0.25").value().name, "a=b");
    for (const char* bad : {"a", "=1", "a=", "a=-1", "a=nan", "a=inf", "a=1x", "a=0,5", "a=1001"}) {
        EXPECT_FALSE(parseNamedFactor(bad)) << bad;
    }
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope::what_if
