#include "analysis/features/findings/costs.h"

#include <fmt/format.h>

#include "analysis/features/frames/frame_report.h"
#include "analysis/model/statistics.h"
#include "analysis/table/format.h"

namespace slicescope {
namespace {

const FrameSeries* mainSeriesOf(const Scope& scope, GpuProcessId gpuProcess) {
    const auto series = std::ranges::find(framesOf(scope), gpuProcess, &FrameSeries::gpuProcess);
    return series == framesOf(scope).end() ? nullptr : &*series;
}

bool isPaced(const Scope& scope, GpuProcessId gpuProcess) {
    return stallsOf(scope)[gpuProcess].rhythm.pace.isPaced == true;
}

bool fallsBehind(const Scope& scope, const FrameSeries& series) {
    const Nanos deadline = deadlinesOf(scope)[series.process].value_or(series.pace.beat);
    const auto frames = startingIn(series.steady(), scope.range);
    const auto late =
        std::ranges::count_if(frames, [&](const Frame& frame) { return frame.end - frame.start > deadline; });
    // Without a deadline of the user's, one frame that outlasts the beat is no pattern.
    return deadlinesOf(scope)[series.process] ? late > 0 : 20 * late > std::ssize(frames);
}

std::string describeGain(const FrameEstimate& frames) {
    if (frames.isLatency && formatDuration(frames.fixed) == formatDuration(frames.now)) {
        return fmt::format(" Most frames of \"{}\" do not have it, so their median latency would stay {}.",
                           frames.series, formatDuration(frames.now));
    }
    return fmt::format(" Without it, the {} of \"{}\" would be about {} instead of {}.",
                       frames.isLatency ? "latency" : "period", frames.series, formatDuration(frames.fixed),
                       formatDuration(frames.now));
}

bool matters(const Scope& scope, GpuProcessId gpuProcess, Nanos cost) {
    // A paced program that keeps up would gain only latency, so it hears of what makes up much of that.
    constexpr double kLeastOfLatency = 1.0 / 3;
    if (isPaced(scope, gpuProcess) && !fallsBehind(scope, *mainSeriesOf(scope, gpuProcess))) {
        return fractionOf(cost, timeInFrames(scope, gpuProcess)) >= kLeastOfLatency;
    }
    return fractionOf(cost, recordedTimeOf(scope, gpuProcess)) >= kLeastCost;
}

}  // namespace

Nanos recordedTimeOf(const Scope& scope, GpuProcessId gpuProcess) {
    return stallTotalsOf(scope)[gpuProcess].recorded;
}

Nanos recordedTimeOf(const Scope& scope, ProcessId process) {
    const Span steady = steadyPartOf(scope, process).clippedTo(scope.range);
    return steady.length() - scope.trace.host(process).pausedOnGpu().coverage(steady);
}

Span steadySpanOf(const Scope& scope, GpuProcessId gpuProcess) {
    return stallTotalsOf(scope)[gpuProcess].steady;
}

Nanos timeInFrames(const Scope& scope, GpuProcessId gpuProcess) {
    std::vector<Span> spans;
    for (const FrameSeries& series : framesOf(scope)) {
        for (const Frame& frame :
             series.gpuProcess == gpuProcess ? series.steady() : std::span<const Frame>()) {
            spans.push_back(spanOf(frame));
        }
    }
    return SpanSet::of(std::move(spans)).coverage(stallTotalsOf(scope)[gpuProcess].steady);
}

std::optional<FrameEstimate> estimateFrames(const Scope& scope, GpuProcessId gpuProcess, double gain) {
    const FrameSeries* series = mainSeriesOf(scope, gpuProcess);
    const auto summary = series != nullptr ? summariseFrames(scope, *series) : std::nullopt;
    if (!summary) {
        return std::nullopt;
    }
    const bool isLatency = isPaced(scope, gpuProcess) || !summary->period;
    const Nanos now = isLatency ? summary->p50 : *summary->period;
    return FrameEstimate{now, scaled(now, std::clamp(1 - gain, 0.0, 1.0)), series->name, isLatency};
}

double shareOfRun(const Scope& scope, GpuProcessId gpuProcess, Nanos cost) {
    return fractionOf(cost, isPaced(scope, gpuProcess) ? timeInFrames(scope, gpuProcess)
                                                       : recordedTimeOf(scope, gpuProcess));
}

bool isSetUpInDisguise(const Scope& scope, GpuProcessId gpuProcess, const Tally& stalls) {
    constexpr std::int64_t kLeastRepeats = 10;
    return mainSeriesOf(scope, gpuProcess) == nullptr &&
           (stalls.count < kLeastRepeats || 4 * stalls.longest.length() > stalls.total);
}

bool isWorthTelling(const Scope& scope, const Finding& finding, Nanos cost) {
    if (finding.awaitsCost) {
        return matters(scope, finding.gpuProcess, cost);
    }
    return finding.remedy ? fractionOf(cost, recordedTimeOf(scope, finding.gpuProcess)) >= kLeastCost
                          : cost > 0 || !finding.costsTime;
}

std::optional<Finding> stallFinding(const Scope& scope, GpuProcessId gpuProcess, std::string_view id,
                                    Nanos cost, Span worst, const std::string& what) {
    if (!matters(scope, gpuProcess, cost)) {
        return std::nullopt;
    }
    return Finding{
        std::string(id), scope.trace.processOf(gpuProcess), cost, worst, what, "", {}, gpuProcess, true};
}

void stateCost(const Scope& scope, Finding& finding) {
    const auto fill = [&](std::string_view mark, const auto& textOf) {
        if (const std::size_t place = finding.message.find(mark); place != std::string::npos) {
            finding.message.replace(place, mark.size(), textOf());
        }
    };
    fill(kCostMark, [&] {
        return fmt::format(
            "{}, {} of its run", formatDuration(finding.cost),
            formatPercent(fractionOf(finding.cost, recordedTimeOf(scope, finding.gpuProcess))));
    });
    fill(kGainMark, [&] {
        return finding.frames && finding.frames->fixed < scaled(finding.frames->now, 1 - kLeastCost)
                   ? describeGain(*finding.frames)
                   : "";
    });
    if (!finding.awaitsCost) {
        return;
    }
    const bool paced = isPaced(scope, finding.gpuProcess);
    finding.message +=
        fmt::format(" {} cost about {}, {} of {}.",
                    finding.premise.empty() ? "That" : fmt::format("{}, that", finding.premise),
                    formatDuration(finding.cost),
                    formatPercent(std::min(1.0, shareOfRun(scope, finding.gpuProcess, finding.cost))),
                    paced ? "its frames' latency" : "its run");
    finding.message += finding.frames ? describeGain(*finding.frames) : "";
    finding.message += paced ? " Its clock would keep the rate as it is." : "";
}

}  // namespace slicescope
