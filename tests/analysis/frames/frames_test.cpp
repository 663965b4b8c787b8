#include "analysis/features/frames/frames.h"

#include "analysis/features/frames/frame_report.h"
#include "analysis/features/sharing/sharing.h"
#include "analysis/features/what_if/remedies.h"
#include "tests/support/matchers.h"
#include "tests/support/simulator.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

using test::kMs;
using test::kUs;
using test::Scene;
using test::within;

std::vector<FrameSeries> framesOf(Scene& scene, const std::string& wanted = "") {
    const Trace trace = scene.finish();
    const Sharing sharing = analyseSharing(trace);
    return findFrames(
        trace, [&]() -> const Sharing& { return sharing; },
        std::vector(trace.catalog().processes().size(), wanted));
}

Nanos medianOf(const FrameSeries& series, Nanos (*figure)(const Frame&)) {
    std::vector<Nanos> values;
    std::ranges::transform(series.frames, std::back_inserter(values), figure);
    return median(values);
}

Nanos latency(const Frame& frame) { return frame.end - frame.start; }

/// A model as TensorRT runs it: its range ends once the kernels are queued, long before they do.
struct Model {
    std::vector<std::string_view> layers;
    int stream = 7;
    int tid = 0;
    bool nvtx = true;
    bool syncs = true;

    /// Takes 2 ms a layer, and 100 µs to get going.
    void run(Scene& scene, Nanos at) const {
        Nanos start = at + 100 * kUs;
        Nanos launched = at;
        for (const std::string_view layer : layers) {
            launched += 10 * kUs;
            scene.kernel(1, start, start + 2 * kMs, {layer, stream, 0, launched, tid});
            start += 2 * kMs;
        }
        if (nvtx) {
            scene.range(1, at, launched + kUs, "ExecutionContext::enqueue", tid);
        }
        if (syncs) {
            scene.call(1, launched + 2 * kUs, start + kUs, "cudaStreamSynchronize", tid);
        }
    }
};

TEST(Frames, EndWithTheirGpuWorkAndNotWithTheirRange) {
    Scene scene;
    for (Nanos frame = 1; frame <= 5; ++frame) {
        Model{{"conv", "relu"}}.run(scene, frame * 33 * kMs);
    }
    const FrameSeries series = framesOf(scene).at(0);
    EXPECT_EQ(series.name, "ExecutionContext::enqueue");
    ASSERT_EQ(series.frames.size(), 5U);
    const Frame& frame = series.frames[0];
    EXPECT_EQ(spanOf(frame), (Span{33 * kMs, 37'100 * kUs}));
    EXPECT_EQ(std::tie(frame.onGpu, frame.lost, frame.idle), std::tuple(4 * kMs, 0, 100 * kUs));
}

TEST(Frames, TellAThirtyHertzModelFromATenHertzOne) {
    for (const bool nvtx : {true, false}) {
        for (const auto& [stream, tid, syncs] :
             {std::tuple(8, 2, true), {8, 0, true}, {7, 2, true}, {7, 0, true}, {7, 0, false}}) {
            SCOPED_TRACE(testing::PrintToString(std::tuple(nvtx, stream, tid, syncs)));
            Scene scene;
            for (Nanos frame = 1; frame <= 30; ++frame) {
                Model{{"conv", "relu"}, 7, 0, nvtx, syncs}.run(scene, frame * 33 * kMs);
                if (frame % 3 == 0) {
                    Model{{"conv", "pool", "gemm", "relu"}, stream, tid, nvtx, syncs}.run(
                        scene, (frame * 33 + 10) * kMs);
                }
            }
            const std::vector<FrameSeries> series = framesOf(scene);
            ASSERT_EQ(series.size(), 2U);
            EXPECT_NE(series[0].name, series[1].name);
            EXPECT_EQ(series[0].frames.size(), 30U);
            EXPECT_THAT(medianOf(series[0], latency), within(0.01, 4100 * kUs));
            EXPECT_EQ(series[1].frames.size(), 10U);
            EXPECT_THAT(medianOf(series[1], latency), within(0.01, 8100 * kUs));
        }
    }
}

/// Training: a second thread launches the backward pass, and nothing waits for the GPU.
void train(Scene& scene, bool nvtx) {
    Nanos gpu = 2 * kMs;
    for (Nanos step = 0; step < 10; ++step) {
        const Nanos at = kMs + step * 3 * kMs;
        Nanos launched = at;
        for (const auto& [name, tid] :
             {std::pair("forward", 0), {"loss", 0}, {"back_a", 2}, {"back_b", 2}, {"update", 0}}) {
            launched += 500 * kUs;
            scene.kernel(1, gpu, gpu + 600 * kUs,
                         {.name = name, .launchedAt = launched - 100 * kUs * (tid + 1), .tid = tid});
            gpu += 600 * kUs;
        }
        if (nvtx) {
            scene.range(1, at, launched + kUs, "ProfilerStep#" + std::to_string(step));
            scene.range(1, at + kUs, at + 450 * kUs, "forward pass");
        }
    }
    if (nvtx) {
        scene.range(1, 1, 100 * kMs, "main");
    }
}

TEST(Frames, AreTheOutermostRepeatedRangeWithOtherThreadsWork) {
    Scene scene;
    train(scene, true);
    const std::vector<FrameSeries> series = framesOf(scene);
    ASSERT_EQ(series.size(), 1U);
    EXPECT_EQ(series[0].name, "ProfilerStep");
    EXPECT_EQ(series[0].frames.at(9).onGpu, 3 * kMs);
}

TEST(Frames, AreFoundInLaunchesThatNeverRest) {
    Scene scene;
    train(scene, false);
    const std::vector<FrameSeries> series = framesOf(scene);
    ASSERT_EQ(series.size(), 1U);
    EXPECT_EQ(series[0].origin, FrameSeries::Origin::LaunchPattern);
    EXPECT_EQ(medianOf(series[0], [](const Frame& frame) { return frame.onGpu; }), 3 * kMs);
}

TEST(Frames, CanBeNamedByAnInnerRangeOrAKernel) {
    for (const auto& [wanted, onGpu] : {std::pair("forward pass", 600 * kUs), {"los", 3 * kMs}}) {
        Scene scene;
        train(scene, true);
        const FrameSeries series = framesOf(scene, wanted).at(0);
        EXPECT_EQ(series.name, wanted);
        EXPECT_EQ(series.frames.size(), 10U);
        EXPECT_EQ(series.frames[0].onGpu, onGpu);
    }
}

TEST(Frames, AloneMatchesARunWithoutTheRivals) {
    const test::Program program{
        .kernels = {150 * kUs, 60 * kUs, 240 * kUs}, .burst = 60, .period = 33 * kMs, .nvtx = true};
    const test::Program rival{.kernels = {3 * kMs, 400 * kUs}};
    Scene solo;
    Scene shared;
    simulate({.programs = {program}}, 1, solo);
    simulate({.programs = {program, rival, rival}}, 1, shared);
    const Nanos truth = medianOf(framesOf(solo).at(0), latency);
    const Analysis analysis{shared.finish()};
    const FrameSeries& series = slicescope::framesOf(analysis).at(0);
    EXPECT_GT(medianOf(series, latency), 2 * truth);
    EXPECT_THAT(summariseFrames({analysis, kAllTime}, series).value().aloneP50, within(0.04, truth));
    for (const Frame& frame : series.frames) {
        EXPECT_EQ(frame.onGpu + frame.lost + frame.copying + frame.idle, latency(frame));
        EXPECT_GE(std::min({frame.onGpu, frame.lost, frame.copying, frame.idle}), 0);
    }
}

TEST(Frames, AloneIsNoFasterThanTheHostLaunches) {
    Scene scene;
    for (Nanos at = 10 * kMs; at < 100 * kMs; at += 10 * kMs) {
        scene.stay(2, at, at + 3 * kMs).kernel(2, at, at + 3 * kMs).stay(1, at + 3 * kMs, at + 6 * kMs);
        scene.range(1, at, at + 5 * kMs, "frame");
        scene.kernel(1, at + 3 * kMs, at + 3010 * kUs, {.launchedAt = at + kUs});
        scene.kernel(1, at + 4005 * kUs, at + 4015 * kUs, {.launchedAt = at + 4 * kMs});
    }
    const Analysis analysis{scene.finish()};
    const FrameSeries& series = slicescope::framesOf(analysis).at(0);
    const Frame& frame = series.frames.at(0);
    EXPECT_THAT(frame.lost, within(0.01, 3 * kMs));
    EXPECT_THAT(what_if::latencyAloneOf(analysis, series, frame), within(0.001, latency(frame)));
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
