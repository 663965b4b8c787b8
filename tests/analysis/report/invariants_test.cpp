#include <gtest/gtest.h>

#include <random>

#include "analysis/features/frames/frame_report.h"
#include "analysis/features/registry.h"
#include "analysis/features/sharing/blame/losses.h"
#include "analysis/features/sharing/sharing_report.h"
#include "analysis/features/sharing/usage.h"
#include "analysis/features/stalls/gaps.h"
#include "analysis/features/stalls/stall_report.h"
#include "analysis/features/what_if/remedies.h"
#include "analysis/render/writers.h"
#include "tests/support/scene.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

/// Events that no GPU would produce: any lengths, any overlaps, launches after their kernels.
Trace drawNonsense(std::mt19937& random) {
    const auto below = [&](Nanos limit) { return static_cast<Nanos>(random()) % limit; };
    const Nanos scale = Nanos{1} << below(24);
    const Nanos origin = below(2) == 0 ? -100 * scale : 1'700'000'000'000'000'000;
    const Nanos kinds = 6 + below(4);
    constexpr std::array kCalls{"cudaStreamSynchronize", "cudaDeviceSynchronize", "cudaFree",
                                "cudaStreamWaitEvent", "cuModuleLoad"};
    test::Scene scene;
    for (Nanos event = below(400); event > 0; --event) {
        const int pid = static_cast<int>(1 + below(3));
        const Nanos start = origin + below(250 * scale);
        const Nanos end = start + below(scale << below(6));
        const test::Work work{below(2) == 0 ? "a" : "b", static_cast<int>(below(2)), below(20) == 0 ? 1 : 0,
                              below(4) == 0 ? 0 : start + scale - below(9 * scale),
                              static_cast<int>(below(2))};
        switch (below(kinds)) {
            case 4: scene.copy(pid, start, end, work, static_cast<TransferKind>(below(3))); break;
            case 5: scene.call(pid, start, end, kCalls.at(below(kCalls.size())), work.tid); break;
            case 6: scene.range(pid, start, end, work.name); break;
            case 7: scene.stay(3, start - scale, end + scale).kernel(3, start, end, work); break;
            case 8: scene.sink().add(ContextSwitch{start, scene.context(pid), below(2) == 0}); break;
            default: scene.kernel(pid, start, end, work);
        }
    }
    return scene.finish();
}

/// Marks every instant of the range as running or in a gap, by laying both end to end.
void expectGapsFillTheIdleTime(const Analysis& analysis, GpuProcessId id, Span range) {
    const Span extent = extentOf(analysis.trace, id).clippedTo(range);
    std::vector<Span> pieces;
    forEachGap(analysis.trace, sharingOf(analysis), id, stallsOf(analysis)[id], range, [&](const Gap& gap) {
        EXPECT_LT(gap.start, gap.end);
        pieces.push_back(spanOf(gap));
    });
    forEachBusySpan(analysis.trace.gpuProcess(id).kernels(), extent,
                    [&](Span busy) { pieces.push_back(busy); });
    std::ranges::sort(pieces, {}, &Span::start);
    Nanos time = extent.start;
    for (const Span& piece : pieces) {
        ASSERT_EQ(std::exchange(time, piece.end), piece.start);
    }
    ASSERT_EQ(time, extent.end);
}

TEST(Invariants, GapsNeverOverlapAndSumToTheIdleTime) {
    for (std::uint32_t seed = 0; seed < 300 && !HasFailure(); ++seed) {
        SCOPED_TRACE("seed " + std::to_string(seed));
        std::mt19937 random(seed);
        const Analysis analysis = analyse(drawNonsense(random));
        const Span whole = analysis.trace.span();
        for (GpuProcessId id = 0; id < stallsOf(analysis).size(); ++id) {
            expectGapsFillTheIdleTime(analysis, id, kAllTime);
            expectGapsFillTheIdleTime(analysis, id,
                                      {whole.start + whole.length() / 3, whole.end - whole.length() / 4});
        }
    }
}

TEST(Invariants, HoldForAnyEvents) {
    for (std::uint32_t seed = 0; seed < 300; ++seed) {
        SCOPED_TRACE("seed " + std::to_string(seed));
        std::mt19937 random(seed);
        const auto slice = seed % 4 == 0 ? std::optional(test::kMs) : std::nullopt;
        const Analysis analysis = analyse(drawNonsense(random), {.slice = slice, .deadlines = {{test::kMs}}});
        for (const GpuSharing& gpu : sharingOf(analysis).gpus) {
            const auto overlap = [](const Stay& a, const Stay& b) { return a.end > b.start; };
            ASSERT_EQ(std::ranges::adjacent_find(gpu.stays, overlap), gpu.stays.end());
            ASSERT_TRUE(gpu.timeSlice.low <= gpu.timeSlice.slice &&
                        gpu.timeSlice.slice <= gpu.timeSlice.high);
        }
        Nanos unblamed = 0;
        for (const Usage& usage : measureUsage(analysis.trace, sharingOf(analysis), kAllTime)) {
            Nanos inKernels = 0;
            for (const auto& [rival, wait] : usage.waitedFor) {
                inKernels += wait.inKernels;
                unblamed += wait.total();
            }
            ASSERT_LE(usage.onGpu + inKernels, usage.wall);
        }
        for (const Blame& blame : blameKernels(analysis.trace, sharingOf(analysis), kAllTime)) {
            unblamed -= blame.lost;
        }
        ASSERT_EQ(unblamed, 0);
        for (const FrameSeries& series : framesOf(analysis)) {
            for (const Frame& frame : series.frames) {
                ASSERT_EQ(frame.onGpu + frame.lost + frame.copying + frame.idle, frame.end - frame.start);
                const Nanos alone = what_if::latencyAloneOf(analysis, series, frame);
                ASSERT_GE(std::min({frame.onGpu, frame.lost, frame.copying, frame.idle, alone}), 0);
                ASSERT_LE(alone, frame.end - frame.start);
            }
        }
        const Report report = buildReport(analysis, kAllTime, allTableNames());
        ASSERT_FALSE(textOf(report).empty() || jsonOf(report).empty());
    }
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
