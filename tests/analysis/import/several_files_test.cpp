// How several files become one trace: where each is placed in time, and which of their GPUs are one.

#include <gmock/gmock.h>

#include "analysis/io/load/load_trace.h"
#include "analysis/io/load/merge.h"
#include "analysis/model/trace_builder.h"
#include "tests/analysis/import/noon.h"
#include "tests/analysis/import/problems.h"
#include "tests/support/files.h"
#include "tests/support/simulator.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

using test::kMs;
using test::kNoon;
using test::kUs;
using test::problemsOf;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using FactList = std::map<std::string, std::string>;

/// Pid 1 runs a kernel with correlation 1 from second 10 to second 20, on one and the same GPU.
Part recording(const std::string& kernel, const FactList& facts, std::optional<Nanos> offset = std::nullopt,
               const std::string& uuid = "same") {
    test::Scene scene;
    scene.sink().catalog().addGpu({uuid});
    scene.kernel(1, 10 * kSecond, 20 * kSecond, {.name = kernel, .launchedAt = 10 * kSecond + 1});
    for (const auto& [key, value] : facts) {
        scene.sink().catalog().setFactText(kNone, key, value);
    }
    return {kernel + ".sscope", scene.finish(), offset};
}

Trace mergeTwo(Part first, Part second) {
    std::vector<Part> parts;
    parts.push_back(std::move(first));
    parts.push_back(std::move(second));
    return merge(std::move(parts));
}

Nanos lagOf(const Trace& trace) {
    return trace.gpuProcess(1).kernels()[0].start - trace.gpuProcess(0).kernels()[0].start;
}

FactList clockOf(const std::string& host, const std::string& boot, Nanos toWall) {
    return {{"clock", "monotonic"},
            {"host", host},
            {"boot_id", boot},
            {"wall_clock_offset_ns", std::to_string(toWall)}};
}

TEST(SeveralFiles, ShareAClockWithinOneBoot) {
    FactList later = clockOf("orin", "1", kNoon + kMs);
    later.insert({{"coherency_ns_per_mib", "7"}, {"switch_source", "kernel_clock"}});
    const Trace trace = mergeTwo(recording("a", clockOf("orin", "1", kNoon)), recording("b", later));
    EXPECT_EQ(lagOf(trace), 0);
    EXPECT_EQ(trace.catalog().gpus().size(), 1);
    EXPECT_THAT(problemsOf(trace), IsEmpty());
    EXPECT_EQ(trace.catalog().factText(kNone, "coherency_ns_per_mib"), "7");
    EXPECT_EQ(trace.catalog().factText(kNone, "switch_source"), "");
    const Kernel& kernel = trace.gpuProcess(1).kernels()[0];
    EXPECT_EQ(trace.catalog().text(trace.launchOf(kernel).name), "b");
    EXPECT_EQ(trace.catalog().threads()[trace.gpuProcess(1).callOf(kernel)->thread].process, 1);
}

TEST(SeveralFiles, MeetOnOneMachinesWallClock) {
    const Trace trace = mergeTwo(recording("a", clockOf("orin", "1", kNoon)),
                                 recording("b", clockOf("orin", "2", kNoon + kMs)));
    EXPECT_EQ(lagOf(trace), kMs);
    EXPECT_THAT(problemsOf(trace), ElementsAre("aligned_by_wall_clock 1"));
}

TEST(SeveralFiles, StayApartUnlessPlaced) {
    const Trace apart = mergeTwo(recording("a", {}), recording("b", {}));
    EXPECT_GT(lagOf(apart), 10 * kSecond);
    EXPECT_EQ(apart.catalog().gpus().size(), 2);
    EXPECT_THAT(apart.catalog().problems().at(0).message, HasSubstr("--offset b.sscope=TIME"));
    const Trace strangers = mergeTwo(recording("a", clockOf("orin", "1", kNoon)),
                                     recording("b", clockOf("thor", "2", kNoon), std::nullopt, "other"));
    EXPECT_THAT(problemsOf(strangers), ElementsAre("not_aligned 1"));
    const Trace placed = mergeTwo(recording("a", {}, 3 * kMs), recording("b", {}));
    EXPECT_EQ(lagOf(placed), -3 * kMs);
    EXPECT_THAT(problemsOf(placed), IsEmpty());
}

TEST(SeveralFiles, KeepEachGpusCounters) {
    test::Scene scene;
    scene.kernel(1, kMs, 2 * kMs)
        .sink()
        .catalog()
        .addCounter({.quantity = Quantity::GpuClock, .name = "GPU 0", .gpu = 0});
    EXPECT_EQ(mergeTwo(recording("a", {}), {"b", scene.finish()}).catalog().counters().at(0).name, "GPU 1");
}

TEST(SeveralFiles, ALogAlignsOnlyInAnUnambiguousZone) {
    const test::TempDir folder;
    const auto lineAt = [](const std::string& time) {
        return "03-01-2025 " + time + " RAM 1/9MB GR3D_FREQ 39%\n";
    };
    const auto beside = [&](const std::string& from, const std::string& to) {
        test::writeFile(folder / "t.log", lineAt(from) + lineAt(to));
        return mergeTwo({"t.log", loadTrace(folder / "t.log")}, recording("a", clockOf("orin", "1", kNoon)));
    };
    const Trace india = beside("17:30:09", "17:30:21");
    const Readings readings = india.samples(0);
    EXPECT_THAT(std::vector(readings.begin(), readings.end()),
                ElementsAre(Field(&Sample::time, 9500 * kMs), Field(&Sample::time, 21500 * kMs)));
    EXPECT_THAT(india.catalog().problems().at(0).message, HasSubstr("UTC+05:30"));
    EXPECT_THAT(problemsOf(beside("17:10:00", "17:40:00")), ElementsAre("not_aligned 1"));
    EXPECT_THAT(problemsOf(beside("17:35:00", "17:36:00")), ElementsAre("not_aligned 1"));
}

/// What a profiler inside one of two programs would see, with or without the other on its GPU.
Part seenBy(int program, bool shared, std::uint32_t seed, const std::string& rank = "",
            const std::string& uuid = "") {
    test::Machine machine{.duration = 100 * kMs,
                          .programs = {{{70 * kUs, 31 * kUs}}, {{120 * kUs, 410 * kUs}}}};
    if (!shared) {
        machine.programs = {machine.programs[program]};
    }
    test::Scene scene;
    simulate(machine, seed, scene);
    const Trace whole = scene.finish();
    TraceBuilder builder;
    Catalog& catalog = builder.catalog();
    const ContextId context = catalog.contextOf(catalog.addProcess({program}), 1);
    catalog.editContext(context).gpu = catalog.addGpu({.uuid = uuid});
    for (const Kernel& one : whole.gpuProcess(GpuProcessId(std::int64_t{shared ? program : 0})).kernels()) {
        builder.add(Kernel{one.start, one.end, catalog.streamOf(context, 7), catalog.intern(Launch{})});
    }
    catalog.setFactText(kNone, "clock", "wall");
    catalog.setFactText(0, "rank", rank);
    return {std::to_string(program), builder.finish()};
}

TEST(FilesWithoutUuids, ShareAGpuOnlyIfTheyTakeTurns) {
    for (std::uint32_t seed = 1; seed <= 5; ++seed) {
        EXPECT_THAT(problemsOf(mergeTwo(seenBy(0, true, seed), seenBy(1, true, seed))),
                    ElementsAre("aligned_by_wall_clock 1", "same_gpu_inferred 1"));
        EXPECT_EQ(mergeTwo(seenBy(0, false, seed), seenBy(1, false, seed)).catalog().gpus().size(), 2);
    }
    EXPECT_EQ(mergeTwo(seenBy(0, true, 1), seenBy(1, true, 1)).catalog().gpus().size(), 1);
    EXPECT_EQ(mergeTwo(seenBy(0, true, 1, "0"), seenBy(1, true, 1, "1")).catalog().gpus().size(), 2);
}

struct Launched {
    Nanos at = 0;
    Span kernel;
};

Part fileOf(int pid, const std::vector<Launched>& kernels) {
    test::Scene scene;
    for (const auto& [at, kernel] : kernels) {
        scene.kernel(pid, kernel.start, kernel.end, {.launchedAt = at});
    }
    scene.sink().catalog().setFactText(kNone, "clock", "wall");
    return {std::to_string(pid), scene.finish()};
}

Trace mergeRoundRobin(const std::vector<test::Program>& programs) {
    test::Scene scene;
    simulate({.duration = 600 * kMs, .programs = programs}, 1, scene);
    const Trace whole = scene.finish();
    std::vector<Part> parts;
    for (const GpuProcess& gpuProcess : whole.gpuProcesses()) {
        std::vector<Launched> kernels;
        for (const Kernel& kernel : gpuProcess.kernels()) {
            kernels.push_back({gpuProcess.callOf(kernel)->end, spanOf(kernel)});
        }
        parts.push_back(fileOf(static_cast<int>(parts.size()) + 1, kernels));
    }
    return merge(std::move(parts));
}

TEST(FilesWithoutUuids, ShareAGpuInAnyNumber) {
    for (const std::size_t files : {3, 4, 7, 12}) {
        const Trace trace = mergeRoundRobin(std::vector(files, test::Program{{70 * kUs, 31 * kUs}}));
        EXPECT_EQ(trace.catalog().gpus().size(), 1) << files;
        EXPECT_EQ(trace.gpuProcesses().size(), files);
    }
}

TEST(FilesWithoutUuids, AreLinkedByOneThatRanBesideBoth) {
    const std::vector<Nanos> kernels{70 * kUs, 31 * kUs};
    const Trace trace = mergeRoundRobin({{.kernels = kernels, .life = {0, 250 * kMs}},
                                         {.kernels = kernels, .life = {350 * kMs, kSecond}},
                                         {kernels}});
    EXPECT_EQ(trace.catalog().gpus().size(), 1);
}

TEST(FilesWithoutUuids, StayApartIfTheyOnlyKeepOneBeat) {
    const auto inPhase = [](Nanos phase) {
        std::vector<Launched> kernels;
        for (Nanos frame = kSecond; frame < 3 * kSecond; frame += 10 * kMs) {
            for (Nanos start = frame + phase; start < frame + phase + 3 * kMs; start += 30 * kUs) {
                kernels.push_back({start - 5 * kUs, {start, start + 25 * kUs}});
            }
        }
        return kernels;
    };
    EXPECT_EQ(mergeTwo(fileOf(1, inPhase(0)), fileOf(2, inPhase(5 * kMs))).catalog().gpus().size(), 2);
}

TEST(OneRunInTwoFiles, DoesNotContendWithItself) {
    const Trace trace = mergeTwo(seenBy(0, false, 1, "", "u"), seenBy(0, false, 1, "", "u"));
    EXPECT_EQ(trace.catalog().gpus().size(), 2);
    EXPECT_THAT(problemsOf(trace), testing::Contains("duplicate_run 1"));
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
