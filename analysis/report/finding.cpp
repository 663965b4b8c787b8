#include "analysis/report/finding.h"

#include <fmt/format.h>

#include "analysis/model/statistics.h"
#include "analysis/report/format.h"

namespace slicescope {
namespace {

/// Of its busiest series, in its steady part.
std::span<const Frame> steadyFramesOf(const Scope& scope, TenantId tenant) {
    const auto series = std::ranges::find(scope.analysis.frames, tenant, &FrameSeries::tenant);
    return series == scope.analysis.frames.end()
               ? std::span<const Frame>()
               : startingIn(std::span(series->frames), scope.stalls[tenant].steady);
}

bool hasTimeToSpare(const Scope& scope, TenantId tenant) {
    const Nanos deadline = scope.analysis.options.deadline.value_or(kAllTime.end);
    return scope.analysis.stalls[tenant].rhythm.isClocked &&
           std::ranges::none_of(steadyFramesOf(scope, tenant),
                                [&](const Frame& frame) { return frame.end - frame.start > deadline; });
}

}  // namespace

Span steadySpanOf(const Scope& scope, TenantId tenant) {
    std::optional<Span> framed;
    for (const FrameSeries& series : scope.analysis.frames) {
        for (const Frame& frame :
             startingIn(std::span(series.frames), series.tenant == tenant ? scope.range : Span{})) {
            widenHull(framed, spanOf(frame));
        }
    }
    const auto demand = scope.sharing.tenants[tenant].demand.spans();
    const Span whole = demand.empty() ? Span{} : Span{demand.front().start, demand.back().end};
    return framed.value_or(whole).clippedTo(scope.range);
}

std::optional<FrameEstimate> estimateFrames(const Scope& scope, TenantId tenant, Nanos cost) {
    const std::int64_t count = std::ssize(steadyFramesOf(scope, tenant));
    if (count == 0) {
        return std::nullopt;
    }
    const StallTotals& totals = scope.stalls[tenant];
    const Nanos working =
        totals.steady.length() - totals.of(GapCause::Headroom).total - totals.of(GapCause::Paused).total;
    return FrameEstimate{std::max<Nanos>(0, working) / count, std::max<Nanos>(0, working - cost) / count};
}

bool isSetUpInDisguise(const Scope& scope, TenantId tenant, const Tally& stalls) {
    constexpr std::int64_t kLeastRepeats = 10;
    const bool hasFrames = std::ranges::count(scope.analysis.frames, tenant, &FrameSeries::tenant) > 0;
    return !hasFrames && (stalls.count < kLeastRepeats || 4 * stalls.longest.length() > stalls.total);
}

std::optional<Finding> stallFinding(const Scope& scope, TenantId tenant, std::string_view id, Nanos cost,
                                    Span worst, const std::string& what) {
    const double share = fractionOf(cost, scope.stalls[tenant].steady.length());
    if (share < kLeastCost || hasTimeToSpare(scope, tenant)) {
        return std::nullopt;
    }
    Finding finding{std::string(id), scope.trace.tenant(tenant).process(), cost, worst};
    finding.frames = estimateFrames(scope, tenant, cost);
    finding.message = fmt::format("{} That cost about {}, {} of its run.", what, formatDuration(cost),
                                  formatPercent(share));
    if (finding.frames) {
        finding.message +=
            fmt::format(" Without it, the mean frame would take about {} instead of {}.",
                        formatDuration(finding.frames->fixed), formatDuration(finding.frames->now));
    }
    return finding;
}

}  // namespace slicescope
