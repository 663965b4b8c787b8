#include "analysis/features/sharing/overlaps.h"

#include <gtest/gtest.h>

#include <random>

#include "analysis/features/sharing/edges.h"
#include "analysis/features/sharing/sharing.h"
#include "analysis/features/sharing/usage.h"
#include "tests/support/scene.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

using test::kMs;
using test::kUs;
using test::Scene;

struct PlainOverlaps {
    bool concurrent = false;
    bool interleaved = false;
    std::int64_t count = 0;
};

PlainOverlaps compareWithAll(const Trace& trace, const Sharing& sharing, GpuProcessId id,
                             const Kernel& kernel) {
    PlainOverlaps found;
    for (GpuProcessId other = 0; other < trace.gpuProcesses().size(); ++other) {
        for (const Kernel& rival : trace.gpuProcess(other).kernels()) {
            if (&rival != &kernel && !spanOf(kernel).clippedTo(spanOf(rival)).empty()) {
                (sharing.gpuProcesses[id].group == sharing.gpuProcesses[other].group ? found.concurrent
                                                                                     : found.interleaved) =
                    true;
                ++found.count;
            }
        }
    }
    return found;
}

TEST(Edges, ComeAsSortingThemAllGivesThem) {
    std::mt19937 random(5);
    for (int round = 0; round < 100; ++round) {
        Scene scene;
        for (int kernel = 0; kernel < 40; ++kernel) {
            const auto start = static_cast<Nanos>(1 + random() % 200);
            scene.kernel(static_cast<int>(1 + random() % 3), start,
                         start + 1 + static_cast<Nanos>(random() % (1 + round)));
        }
        const Trace trace = scene.finish();
        using Key = std::tuple<Nanos, bool, GpuProcessId, std::size_t>;
        std::vector<Key> sorted;
        for (const GpuProcessId id : trace.gpuProcessesOn(0)) {
            for (std::size_t index = 0; const Kernel& kernel : trace.gpuProcess(id).kernels()) {
                sorted.emplace_back(kernel.start, true, id, index);
                sorted.emplace_back(kernel.end, false, id, index++);
            }
        }
        std::ranges::sort(sorted);
        std::vector<Key> streamed;
        EdgeStream edges(trace, trace.gpuProcessesOn(0));
        while (const auto edge = edges.next()) {
            streamed.emplace_back(edge->time, edge->isStart, edge->gpuProcess, edge->kernel);
        }
        ASSERT_EQ(streamed, sorted);
    }
}

TEST(Overlaps, AgreeWithComparingEveryPair) {
    std::mt19937 random(3);
    for (int round = 0; round < 300; ++round) {
        Scene scene;
        for (int index = 0; index < 40; ++index) {
            const auto start = static_cast<Nanos>(1 + random() % 300);
            const auto length = static_cast<Nanos>(random() % (index % 10 == 0 ? 60 : 8));
            scene.kernel(static_cast<int>(1 + random() % 4), start, start + length);
        }
        const Trace trace = scene.finish();
        const std::vector<GpuProcessId> gpuProcesses = trace.gpuProcessesOn(0);
        Sharing sharing{{GpuSharing{}}, std::vector<GpuProcessSharing>(gpuProcesses.size())};
        for (GpuProcessSharing& gpuProcess : sharing.gpuProcesses) {
            gpuProcess.group = static_cast<GpuProcessId>(random() % gpuProcesses.size());
        }
        flagOverlaps(trace, gpuProcesses, sharing);
        std::int64_t pairEnds = 0;
        for (const GpuProcessId id : gpuProcesses) {
            for (std::size_t index = 0; const Kernel& kernel : trace.gpuProcess(id).kernels()) {
                const PlainOverlaps expected = compareWithAll(trace, sharing, id, kernel);
                const KernelFlags flags = sharing.gpuProcesses[id].flags[index++];
                ASSERT_EQ(flags.concurrent, expected.concurrent) << "round " << round;
                ASSERT_EQ(flags.interleaved, expected.interleaved) << "round " << round;
                pairEnds += expected.count;
            }
        }
        const Overlaps all = listOverlaps(trace, sharing, kAllTime, 10'000);
        ASSERT_EQ(2 * std::ssize(all.longest), pairEnds);
        ASSERT_EQ(listOverlaps(trace, sharing, kAllTime, 3).longest.at(2).span, all.longest.at(2).span);
    }
}

TEST(Overlaps, TouchingAndEmptyKernelsDoNotOverlap) {
    const Trace trace = Scene().kernel(1, 1, 5).kernel(1, 5, 5).kernel(1, 5, 9).kernel(1, 7, 7).finish();
    const Usage usage = measureUsage(trace, analyseSharing(trace), kAllTime).at(0);
    EXPECT_EQ(usage.kernels, 4);
    EXPECT_EQ(usage.concurrent, 0);
}

TEST(Overlaps, AStreamMayOverlapItself) {
    const Trace trace = Scene().kernel(1, 100, 110).kernel(1, 108, 120).finish();
    const Usage usage = measureUsage(trace, analyseSharing(trace), kAllTime).at(0);
    EXPECT_EQ(usage.concurrent, 2);
    EXPECT_EQ(usage.wall, 20);
    EXPECT_EQ(usage.onGpu, 20);
    EXPECT_EQ(busyTime(trace, 0, kAllTime), 20);
    EXPECT_EQ(busyTime(trace, 0, {105, 110}), 5);
}

TEST(Overlaps, ProcessesOnDifferentGpusDoNotContend) {
    const Trace trace = Scene().kernel(1, kMs, 9 * kMs).kernel(2, 2 * kMs, 8 * kMs, {.gpu = 1}).finish();
    const Sharing sharing = analyseSharing(trace);
    EXPECT_EQ(sharing.gpus.at(0).verdict, Verdict::SingleProcess);
    EXPECT_EQ(sharing.gpus.at(1).verdict, Verdict::SingleProcess);
}

void addOverlappingPair(Scene& scene, Nanos offset) {
    for (Nanos start = kMs; start < 100 * kMs; start += 10 * kMs) {
        scene.kernel(1, start, start + 5 * kMs).kernel(2, start + offset, start + 6 * kMs);
    }
}

TEST(Concurrency, NeedsEdgesCloserThanAnySwitch) {
    for (const auto& [offset, verdict] :
         {std::pair(2 * kUs, Verdict::Concurrent), {300 * kUs, Verdict::TimeSliced}}) {
        Scene scene;
        addOverlappingPair(scene, offset);
        EXPECT_EQ(analyseSharing(scene.finish()).gpus.at(0).verdict, verdict);
    }
}

TEST(Concurrency, TakesTheDriversWordOnMps) {
    for (const auto& [mps, offset, verdict] :
         {std::tuple("yes", 300 * kUs, Verdict::Concurrent), {"no", 2 * kUs, Verdict::TimeSliced}}) {
        Scene scene;
        addOverlappingPair(scene, offset);
        scene.sink().catalog().setFactText(0, "mps", mps);
        scene.sink().catalog().setFactText(1, "mps", mps);
        EXPECT_EQ(analyseSharing(scene.finish()).gpus.at(0).verdict, verdict);
    }
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
