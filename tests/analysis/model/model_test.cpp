#include <gtest/gtest.h>

#include <random>

#include "analysis/model/names.h"
#include "analysis/model/parallel.h"
#include "analysis/model/statistics.h"
#include "collector/base/progress.h"
#include "tests/support/scene.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

using test::Scene;

TEST(SpanSet, AgreesWithAPlainBitmap) {
    std::mt19937 random(1);
    for (int round = 0; round < 200; ++round) {
        SpanSet set;
        std::vector<bool> member(400);
        for (Nanos start = 0; start < 300; start += static_cast<Nanos>(random() % 20)) {
            const Span span{start, start + static_cast<Nanos>(random() % 15)};
            set.append(span);
            std::fill(member.begin() + span.start, member.begin() + span.end, true);
        }
        SpanSet::Cursor cursor(set);
        for (Nanos start = 0; start < 320; start += 7) {
            const Span range{start, start + static_cast<Nanos>(random() % 60)};
            const auto expected = std::count(member.begin() + range.start, member.begin() + range.end, true);
            Nanos holes = 0;
            set.forEachHole(range, [&](Span hole) { holes += hole.length(); });
            ASSERT_EQ(set.coverage(range), expected);
            ASSERT_EQ(cursor.coverage(range), expected);
            ASSERT_EQ(holes, range.length() - expected);
            ASSERT_EQ(set.contains(start), member[start]);
        }
    }
}

TEST(SpanSet, TakesSpansInAnyOrder) {
    const SpanSet set = SpanSet::of({{8, 9}, {3, 5}, {6, 6}, {1, 3}});
    EXPECT_EQ(std::vector(set.spans().begin(), set.spans().end()), (std::vector<Span>{{1, 5}, {8, 9}}));
}

TEST(Parallel, RunsEachTaskOnceAndPassesOnFailureAndCancellation) {
    std::vector<int> runs(100);
    forEachInParallel(runs.size(), [&](std::size_t index) { ++runs[index]; });
    EXPECT_EQ(runs, std::vector(100, 1));
    EXPECT_THROW(forEachInParallel(9, [&](std::size_t index) { ++runs.at(index + 95); }), std::out_of_range);

    Progress progress;
    const ProgressScope scope(&progress);
    EXPECT_THROW(forEachInParallel(
                     50, [&](std::size_t) { progress.isCancelled = true; }, "Counting"),
                 Cancelled);
    EXPECT_STREQ(progress.stage, "Counting");
}

TEST(Statistics, QuantilesAreNearestRank) {
    std::vector values{4, 1, 3, 2};
    EXPECT_EQ(quantile(values, 0), 1);
    EXPECT_EQ(quantile(values, 0.5), 2);
    EXPECT_EQ(quantile(values, 0.99), 4);
}

TEST(TraceBuilder, CountsKernelsWithoutATimeAndKeepsTheAxisTight) {
    constexpr Nanos kEpoch = 1'700'000'000'000'000'000;
    const Trace trace =
        Scene().kernel(1, kEpoch, kEpoch + 5).kernel(1, 0, 0).kernel(1, kEpoch + 9, 0).finish();
    EXPECT_EQ(trace.gpuProcess(0).kernels().size(), 1U);
    EXPECT_EQ(trace.span(), (Span{kEpoch, kEpoch + 5}));
    EXPECT_EQ(trace.catalog().problems().at(0).kind, "invalid_timestamps");
    EXPECT_EQ(trace.catalog().problems().at(0).count, 2);
}

TEST(TraceBuilder, SortsAndLinksShuffledEvents) {
    std::mt19937 random(2);
    for (const int disorder : {3, 3000}) {
        Scene scene;
        for (Nanos index = 0; index < 3000; ++index) {
            const Nanos start = 100 + index + static_cast<Nanos>(random() % disorder);
            scene.kernel(1, start, start + 5, {.launchedAt = start - 50});
        }
        const Trace trace = scene.finish();
        const GpuProcess& gpuProcess = trace.gpuProcess(0);
        EXPECT_TRUE(std::ranges::is_sorted(gpuProcess.kernels(), {}, &Kernel::start));
        for (const Kernel& kernel : gpuProcess.kernels()) {
            ASSERT_EQ(gpuProcess.callOf(kernel)->end, kernel.start - 50);
        }
    }
}

TEST(TraceBuilder, LinksGraphNodesAndWrappedIdsToTheirOutermostCall) {
    Scene scene;
    scene.kernel(1, 5, 6);
    EventSink& sink = scene.sink();
    const ThreadId thread = sink.catalog().threadOf(0, 1);
    const FunctionId unfamiliar = sink.catalog().internFunction("cuBrandNewLaunch");
    for (const Span call : {Span{10, 20}, Span{12, 18}, Span{100, 110}}) {
        sink.add(Call{call.start, call.end, thread, unfamiliar, 7});
    }
    for (const Nanos start : {30, 40, 120}) {
        sink.add(Kernel{start, start + 1, 0, 0, 7});
    }
    const Trace trace = scene.finish();
    const GpuProcess& gpuProcess = trace.gpuProcess(0);
    EXPECT_EQ(gpuProcess.callOf(gpuProcess.kernels()[0]), nullptr);
    EXPECT_EQ(gpuProcess.callOf(gpuProcess.kernels()[1])->start, 10);
    EXPECT_EQ(gpuProcess.callOf(gpuProcess.kernels()[2])->start, 10);
    EXPECT_EQ(gpuProcess.callOf(gpuProcess.kernels()[3])->start, 100);
}

TEST(Names, ShortKernelNames) {
    EXPECT_EQ(shortKernelName("void at::native::(anonymous namespace)::gelu<a::b<(int)1>, c>(int, T*)"),
              "gelu");
    EXPECT_EQ(shortKernelName("void cutlass::Kernel2<cutlass_80_gemm_nn>(T1::Params)"), "cutlass_80_gemm_nn");
    EXPECT_EQ(shortKernelName("sm90_gemm"), "sm90_gemm");
    EXPECT_EQ(shortKernelName("_Zbroken"), "_Zbroken");
    EXPECT_EQ(shortKernelName("<<<"), "<<<");
    EXPECT_EQ(shortKernelName(""), "(unnamed)");
}

TEST(Names, PrintableKeepsTextAndReplacesTheRest) {
    EXPECT_EQ(printable("naïve 漢 😀"), "naïve 漢 😀");
    EXPECT_EQ(printable("a\xFF\x01\x1B[m"), "a\uFFFD\uFFFD\uFFFD[m");
    EXPECT_EQ(printable("\xC2\x9B"), "\uFFFD\uFFFD");
    EXPECT_EQ(printable("\xED\xA0\x80\xE2"), "\uFFFD\uFFFD\uFFFD\uFFFD");
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
