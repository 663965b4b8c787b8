#include <gmock/gmock.h>

#include "analysis/features/registry.h"
#include "tests/support/matchers.h"
#include "tests/support/played.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

using test::kMs;
using test::kUs;
using test::Machine;
using test::Played;
using test::Program;
using test::Scene;
using test::within;
using testing::HasSubstr;
using testing::Not;

const Program kShortKernels{.kernels = {150 * kUs, 60 * kUs, 240 * kUs}, .burst = 60};
const Program kOutsider{.kernels = {5 * kMs}, .recorded = false};

Usage usageOf(Scene& scene) {
    const Trace trace = scene.finish();
    return measureUsage(trace, analyseSharing(trace), kAllTime)[0];
}

TEST(Outsiders, AreFoundAmongRecordedRivals) {
    const Program other{.kernels = {900 * kUs, 500 * kUs, 1300 * kUs}, .burst = 21};
    const Played run({.programs = {kShortKernels, other, kOutsider}});
    for (GpuProcessId id = 0; id < 2; ++id) {
        EXPECT_THAT(run.usage[id].onGpu, within(0.03, run.truths[id].onGpu));
        EXPECT_GT(run.lostToUnrecorded(id), run.truths[id].onGpu / 2);
        EXPECT_FALSE(run.usage[id].isWithheld());
    }
}

TEST(Outsiders, LaunchesWithoutRecordsAreNoRival) {
    for (const bool graphIsLaunched : {true, false}) {
        Scene scene;
        for (Nanos at = 20 * kMs; at < 900 * kMs; at += 17 * kMs) {
            scene.kernel(1, at, at + 100 * kUs, {.launchedAt = at - 10 * kUs});
            if (graphIsLaunched) {
                scene.call(1, at + 10 * kUs, at + 20 * kUs, "cudaGraphLaunch", 2);
            }
            scene.kernel(1, at + 16 * kMs, at + 16'100 * kUs, {.launchedAt = at + 50 * kUs});
        }
        EXPECT_EQ(usageOf(scene).waitedFor.contains(kNone), !graphIsLaunched);
    }
}

TEST(Outsiders, WaitingForAnEventIsNoRival) {
    Scene scene;
    for (Nanos at = 20 * kMs; at < 900 * kMs; at += 17 * kMs) {
        scene.kernel(1, at, at + 100 * kUs, {.launchedAt = at - 10 * kUs})
            .call(1, at + 10 * kUs, at + 20 * kUs, "cudaStreamWaitEvent")
            .kernel(1, at + 16 * kMs, at + 16'100 * kUs, {.launchedAt = at + 50 * kUs});
    }
    EXPECT_TRUE(usageOf(scene).waitedFor.empty());
}

TEST(Outsiders, AWholeGraphThatTakesLongerWasNotSwitchedOut) {
    for (const std::int64_t graphNode : {-1, 0}) {
        Scene scene;
        Catalog& catalog = scene.sink().catalog();
        const StreamId stream = catalog.streamOf(scene.context(1), 7);
        Nanos start = kMs;
        for (int index = 0; index < 600; ++index) {
            const Launch launch{.name = catalog.intern(index % 2 == 0 ? "encoder" : "decoder"),
                                .graphNode = graphNode};
            const Nanos end = start + kMs + (index % 7 == 0 ? 2 * kMs : 0);
            scene.sink().add(Kernel{start, end, stream, catalog.intern(launch)});
            start = end + kUs;
        }
        const Usage usage = usageOf(scene);
        EXPECT_EQ(usage.onGpu == usage.wall && !usage.isWithheld(), graphNode < 0);
    }
}

TEST(Outsiders, KernelsThatWaitForPeersAreNoRival) {
    std::mt19937 random(1);
    Scene scene;
    Nanos start = kMs;
    for (int step = 0; step < 1200; ++step) {
        const std::array names{"matmul", "all_gather", "attention", "all_reduce"};
        const Nanos wait = random() % 3 == 0 ? (300 * kUs) << (random() % 6) : 0;
        const Nanos end = start + (step % 2 == 0 ? kMs : 50 * kUs + wait);
        scene.kernel(1, start, end, {.name = names.at(step % 4)});
        start = end + kUs;
    }
    const Usage usage = usageOf(scene);
    EXPECT_EQ(usage.onGpu, usage.wall);
    EXPECT_FALSE(usage.isWithheld());
}

TEST(Outsiders, TimeThatTheyMayHideInIsWithheldWithTheReason) {
    // The long kernels run alone with the outsider for half of the time, and nothing shows it then.
    Machine machine{
        .programs = {kShortKernels, {.kernels = {10 * kMs, 4 * kMs, 16 * kMs}, .burst = 6}, kOutsider}};
    machine.programs[0].life = {0, 500 * kMs};
    machine.programs[1].life = {300 * kMs, kAllTime.end};
    Scene scene;
    simulate(machine, 1, scene);
    const Report report = buildReport(analyse(scene.finish()), kAllTime, allTableNames());
    const Table& processes = *report.table("processes");
    for (const Row& row : processes.rows) {
        const bool isLong = processes.cell(row, "pid") == Cell(std::int64_t{2});
        EXPECT_EQ(processes.cell(row, "kernel_on_gpu_ns") == Cell(), isLong);
        EXPECT_EQ(processes.cell(row, "withheld") != Cell(), isLong);
    }
    for (const char* name : {"kernels", "footprints"}) {
        const Table& table = *report.table(name);
        EXPECT_THAT(table.note, HasSubstr("app 2 is withheld"));
        for (const Row& row : table.rows) {
            EXPECT_EQ(table.cell(row, "on_gpu_ns") == Cell(),
                      table.cell(row, "pid") == Cell(std::int64_t{2}));
        }
    }
    EXPECT_THAT(report.summary, testing::Contains(HasSubstr("app 2 is withheld")));
}

/// Process 1 is always busy. Process 2 is recorded from 500 ms on, and a third, which never is, runs as
/// given.
std::string adviceWithRivalDuring(Span life, bool paused = false) {
    Machine machine{.programs = {kShortKernels, kShortKernels, kOutsider}};
    machine.programs[0].switchRecords = machine.programs[1].switchRecords = true;
    machine.programs[1].life = {500 * kMs, kAllTime.end};
    machine.programs[2].life = life;
    machine.programs[2].burst = 2;
    Scene scene;
    simulate(machine, 1, scene);
    if (paused) {
        Catalog& catalog = scene.sink().catalog();
        scene.call(2, 900 * kMs, 901 * kMs, "cudaMalloc");
        scene.sink().add(Overhead{902 * kMs, 1500 * kMs, catalog.threadOf(scene.process(2), 2),
                                  catalog.intern(kPausedName)});
    }
    const Report report = buildReport(analyse(scene.finish()));
    const Table& findings = *report.table("findings");
    for (const Row& row : findings.rows) {
        if (findings.cell(row, "id") == Cell("untraced_tenant") &&
            findings.cell(row, "pid") == Cell(std::int64_t{1})) {
            return std::get<std::string>(findings.cell(row, "advice"));
        }
    }
    ADD_FAILURE() << "no untraced_tenant";
    return "";
}

TEST(Outsiders, AProcessThatWasNotBeingRecordedIsTheFirstSuspect) {
    EXPECT_THAT(adviceWithRivalDuring({0, 480 * kMs}),
                HasSubstr("app 2: 100% of the time was lost while it was not yet"));
    EXPECT_THAT(adviceWithRivalDuring({0, 480 * kMs}, true),
                HasSubstr("app 2: 100% of the time was lost while it had paused"));
    EXPECT_THAT(adviceWithRivalDuring(kAllTime), Not(HasSubstr("app 2")));
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
