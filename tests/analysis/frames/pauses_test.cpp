#include "analysis/features/frames/frame_report.h"
#include "analysis/features/registry.h"
#include "analysis/features/stalls/stall_report.h"
#include "analysis/features/what_if/what_if_report.h"
#include "collector/events/overhead_kind.h"
#include "tests/support/matchers.h"
#include "tests/support/simulator.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

using test::kMs;
using test::kUs;
using test::Scene;
using test::within;

void addPause(Scene& scene, Nanos start, Nanos end) {
    scene.sink().add(Overhead{start, end, 0, scene.sink().catalog().intern(kPausedName)});
}

/// Each range queues ten frames of 2 ms, and ends at once, without a wait.
Analysis rangesThatEndEarly() {
    Scene scene;
    for (Nanos range = 0; range < 4; ++range) {
        const Nanos begin = (1 + range) * kSecond;
        for (Nanos frame = 0; frame < 10; ++frame) {
            const Nanos launched = begin + frame * 50 * kUs;
            const Nanos start = begin + 30 * kUs + frame * 2 * kMs;
            scene.range(1, launched, launched + 45 * kUs, "frame")
                .kernel(1, start, start + 1500 * kUs, {.name = "conv", .launchedAt = launched + 10 * kUs})
                .kernel(1, start + 1500 * kUs, start + 2 * kMs,
                        {.name = "relu", .launchedAt = launched + 30 * kUs});
        }
        if (range < 3) {
            addPause(scene, begin + 600 * kUs, begin + kSecond - 10 * kUs);
        }
    }
    return analyse(scene.finish(), {.frames = {"frame"}});
}

TEST(Pauses, WorkThatRunsOnIntoOneCountsAsRecorded) {
    const Analysis analysis = rangesThatEndEarly();
    const Report report = buildReport(analysis);
    const Table& summary = *report.table("summary");
    EXPECT_GT(std::get<double>(summary.cell(summary.rows.at(0), "gpu_share")), 0.99);
    const FrameSeries& series = framesOf(analysis).at(0);
    EXPECT_EQ(series.frames.size(), 40U);
    EXPECT_EQ(series.frames[15].period, 2 * kMs);
    EXPECT_EQ(series.frames[20].period, std::nullopt);
}

TEST(Pauses, AreNoPartOfTheCriticalPath) {
    const Analysis analysis = rangesThatEndEarly();
    const Table path = buildTable({analysis, kAllTime}, kCriticalPathTable);
    EXPECT_EQ(path.cell(path.rows.at(0), "name"), Cell("conv"));
    EXPECT_THAT(std::get<Nanos>(path.cell(path.rows.at(0), "frame_ns")), within(0.01, 1500 * kUs));
    const Table frames = buildTable({analysis, kAllTime}, kFramePathsTable);
    ASSERT_FALSE(frames.rows.empty());
    for (const Row& row : frames.rows) {
        EXPECT_EQ(frames.cell(row, "kernel_ns"), Cell(2 * kMs));
    }
}

TEST(Pauses, HideNoGain) {
    const Analysis analysis = rangesThatEndEarly();
    const Scope scope(analysis, kAllTime);
    const what_if::Forecast steady =
        what_if::predict(scope, what_if::planOf(scope, {.kernels = {{"conv", 0.5}}})).at(0).steady;
    EXPECT_THAT(steady.predicted.value().likely, within(0.02, scaled(steady.recorded, 1.25 / 2)));
}

TEST(Pauses, AreNoPartOfTheSteadyPart) {
    const Analysis analysis = rangesThatEndEarly();
    const StallTotals totals = stallTotalsOf(Scope(analysis, kAllTime)).at(0);
    EXPECT_THAT(totals.recorded, within(0.01, 2 * kMs * std::ssize(framesOf(analysis).at(0).steady())));
    EXPECT_EQ(totals.of(GapCause::Paused).count, 3);
    EXPECT_EQ(totals.steadyGaps.at(static_cast<std::size_t>(GapCause::Paused)), 0);
}

TEST(Pauses, JoinNoTwoHalvesIntoOneFrame) {
    Scene scene;
    Nanos time = kSecond;
    for (int frame = 0; frame < 30; ++frame) {
        for (const char* name : {"conv", "relu", "pool"}) {
            if (frame == 20 && name == std::string_view("pool")) {
                addPause(scene, time, time + kSecond);
                time += kSecond + kUs;
            }
            scene.kernel(1, time + 20 * kUs, time + 90 * kUs, {.name = name, .launchedAt = time + 10 * kUs});
            time += 100 * kUs;
        }
        scene.call(1, time - 50 * kUs, time - 5 * kUs, "cudaStreamSynchronize");
    }
    const Analysis analysis = analyse(scene.finish());
    const FrameSeries& series = framesOf(analysis).at(0);
    EXPECT_EQ(series.frames.size(), 29U);
    for (const Frame& frame : series.frames) {
        EXPECT_LT(frame.end - frame.start, kMs);
    }
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
