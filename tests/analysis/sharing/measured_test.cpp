#include <gmock/gmock.h>

#include "analysis/features/sharing/sharing.h"
#include "analysis/features/sharing/usage.h"
#include "tests/support/matchers.h"
#include "tests/support/played.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

using test::kMs;
using test::kUs;
using test::Machine;
using test::Program;
using test::Scene;
using test::within;

Program busy(Nanos kernel) { return {.kernels = {kernel, kernel / 2}, .burst = 60, .switchRecords = true}; }

Sharing sharingOf(const Machine& machine) {
    Scene scene;
    simulate(machine, 1, scene);
    return analyseSharing(scene.finish());
}

TEST(Measured, SplitsAKernelIntoRunningAndWaiting) {
    Scene scene;
    scene.kernel(1, 1100 * kUs, 7000 * kUs).stay(1, 1000 * kUs, 3000 * kUs).stay(1, 6300 * kUs, 7100 * kUs);
    scene.kernel(2, 3200 * kUs, 5000 * kUs, {.launchedAt = 2000 * kUs}).stay(2, 3100 * kUs, 5100 * kUs);
    scene.kernel(3, 5300 * kUs, 6100 * kUs).stay(3, 5200 * kUs, 6200 * kUs);
    const Trace trace = scene.finish();
    const std::vector<Usage> usage = measureUsage(trace, analyseSharing(trace), kAllTime);
    EXPECT_EQ(usage[0].wall, 5900 * kUs);
    EXPECT_EQ(usage[0].onGpu, 2600 * kUs);
    EXPECT_EQ(usage[0].preempted, 1);
    EXPECT_EQ(usage[0].waitedFor.at(1).inKernels, 2100 * kUs);
    EXPECT_EQ(usage[0].waitedFor.at(2).inKernels, 1200 * kUs);
    EXPECT_EQ(usage[1].waitedFor.at(0).queued, 1100 * kUs);
    EXPECT_TRUE(usage[2].waitedFor.empty());
}

TEST(Measured, FindsTheSliceAndTheSwitch) {
    for (const Nanos slice : {600 * kUs, 11 * kMs}) {
        const TimeSlice found =
            sharingOf({.slice = slice, .programs = {busy(300 * kUs), busy(4 * kMs)}}).gpus.at(0).timeSlice;
        EXPECT_EQ(found.source, Source::Measured);
        EXPECT_THAT(found.slice, within(0.005, slice));
        EXPECT_THAT(*found.switchCost, within(0.01, 80 * kUs));
    }
}

TEST(Measured, RenewedStaysAreNoSamples) {
    const Program rare{.kernels = {300 * kUs}, .burst = 1, .pause = 9 * kMs, .switchRecords = true};
    const GpuSharing gpu = sharingOf({.programs = {busy(5 * kMs), rare}}).gpus.at(0);
    EXPECT_EQ(gpu.verdict, Verdict::TimeSliced);
    EXPECT_FALSE(gpu.timeSlice.known());
    EXPECT_LT(gpu.timeSlice.samples, kLeastSliceSamples);
}

TEST(Measured, LeavingToWaitForAnEventIsNoCut) {
    Scene scene;
    scene.kernel(2, kMs, 200 * kMs);
    for (Nanos at = 2 * kMs; at < 190 * kMs; at += 3 * kMs) {
        const Nanos launched = at / 1000;
        scene.call(1, launched - 20, launched - 10, "cudaStreamWaitEvent");
        scene.kernel(1, at, at + 500 * kUs, {.launchedAt = launched}).stay(1, at - kUs, at + 550 * kUs);
    }
    EXPECT_EQ(analyseSharing(scene.finish()).gpuProcesses[0].timeSlice.samples, 0);
}

TEST(Measured, GivesEachProcessItsOwnSliceWhereTheyDiffer) {
    Machine machine{.programs = {busy(300 * kUs), busy(400 * kUs)}};
    machine.programs[1].slice = 5 * kMs;
    const Sharing sharing = sharingOf(machine);
    EXPECT_FALSE(sharing.gpus.at(0).timeSlice.known());
    EXPECT_THAT(sharing.gpuProcesses[0].timeSlice.slice, within(0.005, 2 * kMs));
    EXPECT_THAT(sharing.gpuProcesses[1].timeSlice.slice, within(0.005, 5 * kMs));
}

TEST(Measured, AStayWithOneEndMissingReachesItsNeighbour) {
    Scene scene;
    scene.kernel(1, kMs, 2 * kMs).kernel(2, 4 * kMs, 6 * kMs);
    scene.sink().add(ContextSwitch{3 * kMs, scene.context(1), false});
    scene.sink().add(ContextSwitch{3500 * kUs, scene.context(2), true});
    const Sharing sharing = analyseSharing(scene.finish());
    EXPECT_EQ(sharing.gpuProcesses[0].held.spans()[0], (Span{kMs, 3 * kMs}));
    EXPECT_EQ(sharing.gpuProcesses[1].held.spans()[0], (Span{3500 * kUs, 6 * kMs}));
    EXPECT_EQ(sharing.gpus[0].verdict, Verdict::TookTurns);
}

TEST(Measured, KernelsBeforeTheFirstRecordAndAfterTheLastAreInferred) {
    for (const Span during : {Span{24 * kMs, kAllTime.end}, Span{0, 900 * kMs}, Span{150 * kMs, 850 * kMs}}) {
        for (const Nanos kernel : {200 * kUs, 5 * kMs}) {
            Machine machine{.programs = {busy(kernel), busy(300 * kUs)}};
            machine.programs[0].recordsDuring = during;
            const test::Played run(machine);
            EXPECT_EQ(run.sharing.gpuProcesses[0].source, Source::Measured);
            EXPECT_GT(run.sharing.gpuProcesses[0].kernelsOutsideRecords, 0);
            EXPECT_THAT(run.usage[0].onGpu, within(0.005, run.truths[0].onGpu));
            EXPECT_GT(run.usage[0].inferred, 0);
            EXPECT_LT(run.usage[0].inferred, run.usage[0].held / 2);
            EXPECT_EQ(run.usage[1].inferred, 0);
            EXPECT_EQ(run.lostToUnrecorded(0) + run.lostToUnrecorded(1), 0);
        }
    }
}

TEST(Measured, LateRecordsOfAProcessAloneShowNoRival) {
    Scene scene;
    for (Nanos at = kMs; at < 200 * kMs; at += kMs) {
        scene.kernel(1, at, at + 999 * kUs, {.launchedAt = kUs});
    }
    const Trace trace = scene.stay(1, 20'500 * kUs, 180'500 * kUs).finish();
    const Usage usage = measureUsage(trace, analyseSharing(trace), kAllTime)[0];
    EXPECT_EQ(usage.onGpu, usage.wall);
    EXPECT_TRUE(usage.waitedFor.empty());
}

TEST(Measured, RecordsThatMissTheKernelsAreNotBelieved) {
    const Trace trace = Scene().stay(1, kMs, 2 * kMs).kernel(1, 5 * kMs, 6 * kMs).finish();
    const Sharing sharing = analyseSharing(trace);
    EXPECT_EQ(sharing.gpuProcesses[0].source, Source::Inferred);
    EXPECT_EQ(measureUsage(trace, sharing, kAllTime)[0].onGpu, kMs);
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
