
#include <fmt/format.h>

#include "analysis/features/sharing/sharing_report.h"
#include "analysis/features/sharing/sharing_types.h"
#include "analysis/model/statistics.h"
#include "analysis/table/format.h"

namespace slicescope {
namespace {

constexpr Nanos kBins = 60;

std::string sliceCaption(const Analysis& analysis, GpuId gpu) {
    const TimeSlice& slice = sharingOf(analysis).gpus[gpu].timeSlice;
    if (!slice.differsByProcess) {
        const std::string text = describeTimeSlice(slice);
        return text.ends_with(slice.reason) ? text : text + " " + slice.reason;
    }
    std::string text = slice.reason;
    for (const GpuProcessId id : analysis.trace.gpuProcessesOn(gpu)) {
        const TimeSlice& own = sharingOf(analysis).of(id).timeSlice;
        text += fmt::format(
            " {}: {}.", analysis.trace.processLabel(analysis.trace.processOf(id)),
            own.known() ? fmt::format("{} ({})", formatDuration(own.slice), nameOf(own.source)) : "unknown");
    }
    return text;
}

/// A process that had the GPU to itself stays for seconds, which would squeeze the rest into one bin.
Nanos binLength(std::vector<Nanos> lengths, const TimeSlice& slice) {
    const Nanos usual = quantile(lengths, 0.95);
    const Nanos reach = slice.known() ? std::clamp(usual, slice.high, 3 * slice.high) : usual;
    return scaled(reach, 1.25) / kBins + 1;
}

Chart stayChart(const Analysis& analysis, GpuId gpu, Span range) {
    const GpuSharing& sharing = sharingOf(analysis).gpus[gpu];
    Chart chart{analysis.trace.gpuLabel(gpu), sliceCaption(analysis, gpu), "Length of stay (ms)", "Stays"};
    const auto stays = startingIn(std::span(sharing.stays), range);
    std::vector<Nanos> lengths;
    for (const Stay& stay : stays) {
        if (!stay.guessed) {
            lengths.push_back(spanOf(stay).length());
        }
    }
    if (lengths.empty()) {
        chart.whyEmpty = "No stay of known length starts in this range.";
        return chart;
    }
    const Nanos bin = binLength(std::move(lengths), sharing.timeSlice);
    chart.barWidth = milliseconds(bin);

    std::map<GpuProcessId, std::map<Nanos, ChartPoint>> bins;
    std::int64_t beyond = 0;
    for (const Stay& stay : stays) {
        if (stay.guessed) {
            continue;
        }
        if (const Nanos place = spanOf(stay).length() / bin; place < kBins) {
            const ChartPoint empty{milliseconds(place * bin) + chart.barWidth / 2, 0, spanOf(stay)};
            bins[stay.gpuProcess].try_emplace(place, empty).first->second.y += 1;
        } else {
            ++beyond;
        }
    }
    for (const auto& [gpuProcess, points] : bins) {
        const ProcessId process = gpuProcess == kNone ? kNone : analysis.trace.processOf(gpuProcess);
        chart.series.push_back(
            {process == kNone ? "unrecorded process" : analysis.trace.processLabel(process), process,
             ChartSeries::Style::Bars});
        for (const auto& [place, point] : points) {
            chart.series.back().points.push_back(point);
        }
    }
    chart.whyEmpty = "Every stay in this range is far longer than the slice: nobody else was waiting.";
    if (beyond > 0) {
        chart.xTitle +=
            fmt::format("; {} over {} not shown", formatCount(beyond), formatDuration(kBins * bin));
    }
    if (const TimeSlice& slice = sharing.timeSlice; slice.known()) {
        chart.mark = {fmt::format("slice {} ({})", formatDuration(slice.slice), nameOf(slice.source)),
                      milliseconds(slice.slice), milliseconds(slice.low), milliseconds(slice.high)};
    }
    return chart;
}

}  // namespace

std::vector<Chart> stayCharts(const Analysis& analysis, Span range) {
    std::vector<Chart> charts;
    for (GpuId gpu = 0; gpu < sharingOf(analysis).gpus.size(); ++gpu) {
        if (sharingOf(analysis).gpus[gpu].verdict != Verdict::Unknown) {
            charts.push_back(stayChart(analysis, gpu, range));
        }
    }
    return charts;
}

}  // namespace slicescope
