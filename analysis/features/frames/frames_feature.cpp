#include "analysis/features/frames/frame_report.h"
#include "analysis/features/frames/pause_evidence.h"
#include "analysis/features/frames/process_options.h"
#include "analysis/features/sharing/sharing_report.h"
#include "analysis/features/sharing/switch_records.h"
#include "analysis/features/slow_frames/slow_frame_report.h"

namespace slicescope {
namespace {

std::vector<FrameSeries> computeFrames(const Analysis& analysis) {
    const Trace& trace = analysis.trace;
    // The probe's launches repeat, but each runs for a fixed time by the clock, alone or not.
    if (isProbeTrace(trace)) {
        return {};
    }
    const std::vector<FrameMarker> markers = frameMarkersOf(trace, analysis.options.frames);
    std::vector<FrameSeries> series = findFrames(
        trace, [&]() -> const Sharing& { return sharingOf(analysis); }, namesByProcess(trace, markers));
    checkMarkersWereFound(trace, markers, series);
    for (FrameSeries& one : series) {
        frames::weighPauses(analysis, one);
    }
    return series;
}

void checkDeadlinesAndMarkers(const Analysis& analysis) {
    deadlinesOf(analysis);
    if (!analysis.options.frames.empty()) {
        framesOf(analysis);
    }
}

std::vector<Chart> latenciesOfTab(const Analysis& analysis, Span range, const Report& /*report*/) {
    return latencyCharts(analysis, range);
}

std::vector<Chart> latenciesOfPage(const Analysis& analysis, Span range, const Report& report) {
    constexpr std::size_t kMostPoints = 400;
    return ofListedProcesses(latencyCharts(analysis, range, kMostPoints), report, {&kFramesTable});
}

}  // namespace

const std::vector<FrameSeries>& framesOf(const Analysis& analysis) { return analysis.once(computeFrames); }

const std::vector<std::optional<Nanos>>& deadlinesOf(const Analysis& analysis) {
    return analysis.once(
        +[](const Analysis& whole) { return deadlinesByProcess(whole.trace, whole.options.deadlines); });
}

template <>
Feature featureOf<FeatureId::Frames>() {
    return {.tables = {&kFramesTable, &kSlowCausesTable, &kSlowFramesTable, &kDeadlineMissesTable,
                       &kFrameTimesTable},
            .summaries = {{5, describeIncident, true}},
            .sections = {{70,
                          "frames",
                          "Frames",
                          {&kFramesTable, &kSlowCausesTable, &kSlowFramesTable, &kDeadlineMissesTable},
                          {.charts = latenciesOfPage},
                          50'000}},
            .tabs = {{10,
                      "F&rames",
                      {{&kSlowFramesTable, "Slow frames"},
                       {&kSlowCausesTable, "By cause"},
                       {&kFramesTable, "Series"},
                       {&kFrameTimesTable, "Each frame"}},
                      {.charts = latenciesOfTab},
                      "latencies",
                      34}},
            .checkOptions = checkDeadlinesAndMarkers};
}

}  // namespace slicescope
