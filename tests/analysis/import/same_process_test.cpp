// One process in several files.

#include <gmock/gmock.h>

#include "analysis/features/registry.h"
#include "analysis/io/export/exporters.h"
#include "analysis/io/load/load_trace.h"
#include "analysis/io/load/merge.h"
#include "analysis/io/load/remap.h"
#include "analysis/model/left_out.h"
#include "analysis/render/writers.h"
#include "tests/analysis/import/noon.h"
#include "tests/analysis/import/problems.h"
#include "tests/support/files.h"
#include "tests/support/simulator.h"
#include "tests/support/stream_program.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

using test::kMs;
using test::kNoon;
using test::kUs;
using test::problemsOf;
using testing::ElementsAre;

Trace recordTwo(bool switchRecords) {
    test::Scene scene;
    Catalog& catalog = scene.sink().catalog();
    catalog.addGpu({.uuid = "gpu"});
    const test::Program program{.kernels = {130 * kUs, 410 * kUs}, .switchRecords = switchRecords};
    simulate({.duration = 300 * kMs, .programs = {program, program}}, 1, scene);
    const CounterId power = catalog.addCounter({Quantity::TotalPower, "VDD_IN", "sysfs"});
    for (Nanos time = kSecond; time < 1300 * kMs; time += 20 * kMs) {
        scene.sink().add(Sample{time, 5'000'000, power});
    }
    catalog.setFactText(kNone, "clock", "monotonic");
    catalog.setFactText(kNone, "boot_id", "boot");
    catalog.setComplete(true);
    return scene.finish();
}

/// Every table of the report.
std::string tablesOf(Trace trace) {
    const Report report = buildReport(analyse(std::move(trace)));
    std::string text = std::to_string(report.counts.calls);
    for (const char* name : {"gpus", "processes", "kernels", "gaps", "counters", "energy"}) {
        text += jsonOf(*report.table(name));
    }
    return text;
}

std::size_t switchesIn(const Trace& trace) {
    std::size_t count = 0;
    for (const GpuProcess& gpuProcess : trace.gpuProcesses()) {
        count += gpuProcess.switches().size();
    }
    return count;
}

Trace readTogether(const std::vector<Cut>& cuts) {
    const test::TempDir folder;
    std::vector<TraceSource> sources;
    for (const Cut& cut : cuts) {
        sources.push_back({folder / std::to_string(sources.size())});
        saveTrace(cut, Output({.path = sources.back().path}));
    }
    return loadTrace(sources);
}

TEST(OneProcess, CutsByProcessMakeTheWholeAgain) {
    for (const bool switchRecords : {true, false}) {
        const Trace whole = recordTwo(switchRecords);
        Trace joined = readTogether({Cut(whole, kAllTime, {1}), Cut(whole, kAllTime, {0})});
        EXPECT_THAT(problemsOf(joined), ElementsAre("cut 1", "cut 1"));
        EXPECT_TRUE(joined.catalog().complete());
        EXPECT_THAT(leftOutOf(joined, 0), testing::IsEmpty());
        EXPECT_EQ(switchesIn(joined), switchesIn(whole));
        EXPECT_EQ(tablesOf(std::move(joined)), tablesOf(recordTwo(switchRecords)));
    }
}

TEST(OneProcess, CutsThatOverlapRepeatNothing) {
    const Trace whole = recordTwo(true);
    Trace joined = readTogether({Cut(whole, {1100 * kMs, 2 * kSecond}), Cut(whole, {0, 1200 * kMs})});
    EXPECT_THAT(problemsOf(joined), testing::Contains("duplicate_run 1"));
    EXPECT_EQ(switchesIn(joined), switchesIn(whole));
    EXPECT_EQ(tablesOf(std::move(joined)), tablesOf(recordTwo(true)));
}

TEST(OneProcess, ASyncThatOutlastsItsCutDidNotWakeLate) {
    test::Scene scene;
    test::StreamProgram program(scene, {});
    for (int frame = 0; frame < 20; ++frame) {
        program.launch(1, 2 * kMs);
        program.launch(1, 8 * kMs);
        program.synchronize();
    }
    scene.sink().catalog().setFactText(kNone, "clock", "wall");
    const Trace whole = scene.finish();
    const Report report =
        buildReport(analyse(readTogether({Cut(whole, {0, 42 * kMs}), Cut(whole, {150 * kMs, kSecond})})));
    EXPECT_THAT(
        jsonOf(*report.table("gaps")),
        testing::AllOf(testing::HasSubstr("paused"), testing::Not(testing::HasSubstr("sync_wakeup"))));
}

/// What a session that began at `start` has: one process's work, and everybody's switches.
Part sessionOf(const Trace& whole, ProcessId process, Nanos start, Nanos clockError) {
    TraceBuilder builder;
    Remapper remapper(whole.catalog(), {.shift = -start}, builder);
    Cut(whole, kAllTime, {process}).forEachEvent([&](const auto& event) { remapper.add(event); });
    builder.catalog().setFactText(kNone, "wall_clock_offset_ns", std::to_string(kNoon + start + clockError));
    return {std::to_string(process), builder.finish()};
}

TEST(OneProcess, CommonSwitchRecordsAlignTwoSessionsExactly) {
    const Trace whole = recordTwo(true);
    std::vector<Part> parts;
    parts.push_back(sessionOf(whole, 0, 0, 0));
    parts.push_back(sessionOf(whole, 1, -7 * kSecond, 3'456'789));
    Trace joined = merge(std::move(parts));
    EXPECT_THAT(problemsOf(joined), testing::IsEmpty());
    EXPECT_EQ(switchesIn(joined), switchesIn(whole));
    EXPECT_EQ(tablesOf(std::move(joined)), tablesOf(recordTwo(true)));
}

/// Ten launches of pid 1, as one window of a profiler's schedule has them.
Part windowOf(Nanos start, std::uint32_t firstCorrelation) {
    test::Scene scene;
    Catalog& catalog = scene.sink().catalog();
    const StreamId stream = catalog.streamOf(scene.context(1), 7);
    for (std::uint32_t index = 0; index < 10; ++index) {
        const Nanos time = start + index * kMs;
        scene.sink().add(
            Kernel{time, time + 900 * kUs, stream, catalog.intern(Launch{}), firstCorrelation + index});
    }
    catalog.setFactText(kNone, "clock", "wall");
    return {std::to_string(start), scene.finish()};
}

Trace mergeWindows(Nanos secondStart, std::uint32_t secondCorrelation) {
    std::vector<Part> parts;
    parts.push_back(windowOf(kSecond, 100));
    parts.push_back(windowOf(secondStart, secondCorrelation));
    return merge(std::move(parts));
}

TEST(OneProcess, ItsWindowsAreJoinedByAPause) {
    const Trace trace = mergeWindows(3 * kSecond, 900);
    ASSERT_EQ(trace.gpuProcesses().size(), 1);
    ASSERT_EQ(trace.host(0).overheads().size(), 1);
    const Overhead& pause = trace.host(0).overheads()[0];
    EXPECT_EQ(trace.catalog().text(pause.name), kPausedName);
    EXPECT_EQ(spanOf(pause), (Span{kSecond + 9900 * kUs, 3 * kSecond}));
}

TEST(OnePid, IsTwoProcessesIfItStartsAgainOrRunsTwiceAtOnce) {
    EXPECT_EQ(mergeWindows(3 * kSecond, 100).catalog().processes().size(), 2);
    EXPECT_EQ(mergeWindows(kSecond + 300 * kUs, 900).catalog().processes().size(), 2);
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
