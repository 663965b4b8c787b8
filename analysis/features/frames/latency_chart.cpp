#include "analysis/features/frames/frame_report.h"
#include "analysis/features/what_if/remedies.h"
#include "analysis/table/format.h"

namespace slicescope {
namespace {

Chart latencyChart(const Analysis& analysis, const FrameSeries& series, Span range, std::size_t mostPoints) {
    Chart chart{.title = analysis.trace.processLabel(series.process) + ": " + series.name,
                .xTitle = "Start of frame (s)",
                .yTitle = "Latency (ms)",
                .whyEmpty = "No frame of this series starts in this range."};
    auto frames = startingIn(std::span(series.frames), range);
    if (frames.empty()) {
        return chart;
    }
    ChartSeries latency{"latency", series.process, ChartSeries::Style::Line};
    ChartSeries alone{"alone (estimated)", series.process, ChartSeries::Style::Reference};
    const auto add = [&](const Frame& frame) {
        const double x = milliseconds(frame.start - analysis.trace.span().start) / 1e3;
        latency.points.push_back({x, milliseconds(frame.end - frame.start), spanOf(frame)});
        alone.points.push_back(
            {x, milliseconds(what_if::latencyAloneOf(analysis, series, frame)), spanOf(frame)});
    };
    const std::size_t step = frames.size() <= mostPoints ? 1 : (2 * frames.size() - 1) / mostPoints + 1;
    while (!frames.empty()) {
        const auto few = frames.first(std::min(step, frames.size()));
        const auto [fastest, slowest] =
            std::ranges::minmax_element(few, {}, [](const Frame& frame) { return frame.end - frame.start; });
        add(*std::min(fastest, slowest));
        if (fastest != slowest) {
            add(*std::max(fastest, slowest));
        }
        frames = frames.subspan(few.size());
    }
    chart.series = {std::move(latency), std::move(alone)};
    if (const std::optional<Nanos> deadline = deadlinesOf(analysis)[series.process]) {
        const double value = milliseconds(*deadline);
        chart.mark = {"deadline " + formatDuration(*deadline), value, value, value};
    }
    return chart;
}

}  // namespace

std::vector<Chart> latencyCharts(const Analysis& analysis, Span range, std::size_t mostPoints) {
    std::vector<Chart> charts;
    charts.reserve(framesOf(analysis).size());
    for (const FrameSeries& series : framesOf(analysis)) {
        charts.push_back(latencyChart(analysis, series, range, mostPoints));
    }
    return charts;
}

}  // namespace slicescope
