#include "analysis/report/finding.h"

#include <fmt/format.h>

#include "analysis/model/statistics.h"
#include "analysis/report/format.h"
#include "analysis/report/frame_tables.h"

namespace slicescope {
namespace {

const FrameSeries* mainSeriesOf(const Scope& scope, TenantId tenant) {
    const auto series = std::ranges::find(scope.analysis.frames, tenant, &FrameSeries::tenant);
    return series == scope.analysis.frames.end() ? nullptr : &*series;
}

/// The length of the steady part, less the time that the recording was paused.
Nanos recordedTimeOf(const Scope& scope, TenantId tenant) {
    const Span steady = scope.stalls[tenant].steady;
    return steady.length() - scope.trace.host(scope.trace.tenant(tenant).process()).paused().coverage(steady);
}

bool isPaced(const Scope& scope, TenantId tenant) {
    return scope.analysis.stalls[tenant].rhythm.pace.isPaced == true;
}

bool fallsBehind(const Scope& scope, const FrameSeries& series) {
    const Nanos deadline = scope.analysis.deadlines[series.process].value_or(series.pace.beat);
    const auto frames = startingIn(series.steady(), scope.range);
    const auto late =
        std::ranges::count_if(frames, [&](const Frame& frame) { return frame.end - frame.start > deadline; });
    // Without a deadline of the user's, one frame that outlasts the beat is no pattern.
    return scope.analysis.deadlines[series.process] ? late > 0 : 20 * late > std::ssize(frames);
}

}  // namespace

Span steadySpanOf(const Scope& scope, TenantId tenant) { return scope.stalls[tenant].steady; }

Nanos timeInFrames(const Scope& scope, TenantId tenant) {
    std::vector<Span> spans;
    for (const FrameSeries& series : scope.analysis.frames) {
        for (const Frame& frame : series.tenant == tenant ? series.steady() : std::span<const Frame>()) {
            spans.push_back(spanOf(frame));
        }
    }
    return SpanSet::of(std::move(spans)).coverage(scope.stalls[tenant].steady);
}

std::optional<FrameEstimate> estimateFrames(const Scope& scope, TenantId tenant, Nanos cost) {
    const FrameSeries* series = mainSeriesOf(scope, tenant);
    const auto summary = series != nullptr ? summariseFrames(scope, *series) : std::nullopt;
    if (!summary) {
        return std::nullopt;
    }
    const bool isLatency = isPaced(scope, tenant) || !summary->period;
    const Nanos now = isLatency ? summary->p50 : *summary->period;
    const double share =
        fractionOf(cost, isLatency ? timeInFrames(scope, tenant) : recordedTimeOf(scope, tenant));
    return FrameEstimate{now, scaled(now, std::max(0.0, 1 - share)), series, isLatency};
}

bool isSetUpInDisguise(const Scope& scope, TenantId tenant, const Tally& stalls) {
    constexpr std::int64_t kLeastRepeats = 10;
    return mainSeriesOf(scope, tenant) == nullptr &&
           (stalls.count < kLeastRepeats || 4 * stalls.longest.length() > stalls.total);
}

bool matters(const Scope& scope, TenantId tenant, Nanos cost) {
    // A paced program that keeps up would gain only latency, so it hears of what makes up much of that.
    constexpr double kLeastOfLatency = 1.0 / 3;
    if (isPaced(scope, tenant) && !fallsBehind(scope, *mainSeriesOf(scope, tenant))) {
        return fractionOf(cost, timeInFrames(scope, tenant)) >= kLeastOfLatency;
    }
    return fractionOf(cost, recordedTimeOf(scope, tenant)) >= kLeastCost;
}

std::optional<Finding> stallFinding(const Scope& scope, TenantId tenant, std::string_view id, Nanos cost,
                                    Span worst, const std::string& what) {
    if (!matters(scope, tenant, cost)) {
        return std::nullopt;
    }
    return Finding{
        std::string(id), scope.trace.tenant(tenant).process(), cost, worst, what, "", {}, tenant, true};
}

std::string describeGain(const FrameEstimate& frames) {
    return fmt::format(" Without it, the {} of \"{}\" would be about {} instead of {}.",
                       frames.isLatency ? "latency" : "period", frames.series->name,
                       formatDuration(frames.fixed), formatDuration(frames.now));
}

void stateCost(const Scope& scope, Finding& finding) {
    const bool paced = isPaced(scope, finding.tenant);
    const Nanos whole = paced ? timeInFrames(scope, finding.tenant) : recordedTimeOf(scope, finding.tenant);
    finding.message += fmt::format(
        " {} cost about {}, {} of {}.",
        finding.premise.empty() ? "That" : fmt::format("{}, that", finding.premise),
        formatDuration(finding.cost), formatPercent(std::min(1.0, fractionOf(finding.cost, whole))),
        paced ? "its frames' latency" : "its run");
    finding.message += finding.frames ? describeGain(*finding.frames) : "";
    finding.message += paced ? " Its clock would keep the rate as it is." : "";
}

}  // namespace slicescope
