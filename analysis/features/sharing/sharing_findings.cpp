#include <fmt/format.h>

#include "analysis/features/findings/costs.h"
#include "analysis/features/frames/frame_report.h"
#include "analysis/features/sharing/sharing_report.h"
#include "analysis/features/sharing/switch_records.h"
#include "analysis/model/statistics.h"
#include "analysis/table/format.h"

namespace slicescope {
namespace {

/// A process's steady part, and what others cost it there.
struct Steady {
    Span span;
    std::map<GpuProcessId, Wait> waits;
    /// The share of the lost time that delayed it. The rest overlapped with work of the host.
    double delaying = 1;
    /// Its busiest series, if it has frames.
    const FrameSeries* series = nullptr;
};

Steady delaysInSteadyPart(const Scope& scope, GpuProcessId id) {
    Steady steady{steadySpanOf(scope, id)};
    double delay = 0;
    double lostInFrames = 0;
    for (const FrameSeries& series : framesOf(scope)) {
        for (const Frame& frame : series.gpuProcess == id ? series.steady() : std::span<const Frame>()) {
            steady.series = steady.series != nullptr ? steady.series : &series;
            const double inside =
                fractionOf(spanOf(frame).clippedTo(steady.span).length(), spanOf(frame).length());
            delay += inside * static_cast<double>(spanOf(frame).length() - frame.alone);
            lostInFrames += inside * static_cast<double>(frame.lost);
        }
    }
    if (lostInFrames > 0) {
        steady.delaying = std::min(1.0, fractionOf(delay, lostInFrames));
    }
    steady.waits = measureWaits(scope.trace, sharingOf(scope), id, steady.span);
    return steady;
}

/// Adds what the frames would gain. Their latency alone is worked out for each frame, and not from the cost.
void describeFrames(const Scope& scope, const FrameSummary& summary, Finding& finding) {
    finding.frames = estimateFrames(scope, finding.gpuProcess, finding.cost);
    if (finding.frames->isLatency) {
        finding.frames->fixed = std::max(finding.frames->fixed, summary.aloneP50);
    }
    if (finding.frames->fixed < scaled(finding.frames->now, 1 - kLeastCost)) {
        finding.message += describeGain(*finding.frames);
    }
    if (summary.misses > 0) {
        finding.message +=
            fmt::format(" {} of {} missed the deadline; alone, about {} would.", formatCount(*summary.misses),
                        counted(std::ssize(summary.frames), "frame"), formatCount(*summary.missesIfAlone));
    }
}

/// Whether a process's process does nearly all its work on a DLA.
bool worksOnDla(const Scope& scope, GpuProcessId gpuProcess) {
    constexpr Nanos kTimesTheGpu = 4;
    Nanos onDla = 0;
    for (const Job& job : startingIn(scope.trace.jobs(), scope.range)) {
        const bool isOwn = job.kind == Job::Kind::Dla && job.process == scope.trace.processOf(gpuProcess);
        onDla += isOwn ? job.end - job.start : 0;
    }
    // Where its kernels were not recorded, its stays are all that is known.
    const Usage& usage = usageOf(scope)[gpuProcess];
    return onDla > kTimesTheGpu * (usage.kernels > 0 ? usage.onGpu : usage.held);
}

/// Each kind of rival has a finding of its own.
enum class Rival { Traced, Untraced, OnDla };
constexpr std::array kFindingIds{"time_slicing", "untraced_tenant", "dla_context"};

Rival kindOf(const Scope& scope, GpuProcessId rival) {
    if (rival != kNone && worksOnDla(scope, rival)) {
        return Rival::OnDla;
    }
    return rival != kNone && !scope.trace.gpuProcess(rival).kernels().empty() ? Rival::Traced
                                                                              : Rival::Untraced;
}

std::optional<Finding> findLoss(const Scope& scope, GpuProcessId id, const Steady& steady, Rival kind) {
    Finding finding{kFindingIds.at(static_cast<std::size_t>(kind)), scope.trace.processOf(id)};
    finding.gpuProcess = id;
    std::vector<std::pair<Nanos, GpuProcessId>> rivals;
    for (const auto& [rival, wait] : steady.waits) {
        if (kindOf(scope, rival) == kind) {
            rivals.emplace_back(wait.total(), rival);
            finding.cost += scaled(wait.total(), steady.delaying);
            finding.worst = wait.longest.length() > finding.worst.length() ? wait.longest : finding.worst;
        }
    }
    const double share = fractionOf(finding.cost, steady.span.length());
    if (share < kLeastCost) {
        return std::nullopt;
    }
    std::ranges::sort(rivals, std::greater());
    std::vector<std::string> names;
    names.reserve(rivals.size());
    for (const auto& [lost, rival] : rivals) {
        names.push_back(scope.labelOf(rival));
    }
    const bool certain = kind != Rival::Untraced || sharingOf(scope).of(id).source == Source::Measured;
    finding.message = fmt::format(
        "Taking turns with {}{} delayed {} by {}, {} of its run, and up to {} at a time.",
        certain ? "" : "what seems to be ", listed(names), scope.labelOf(id), formatDuration(finding.cost),
        formatPercent(share), formatDuration(finding.worst.length()));
    if (const auto summary =
            steady.series != nullptr ? summariseFrames(scope, *steady.series) : std::nullopt) {
        describeFrames(scope, *summary, finding);
    }
    const GpuProcessId worstRival = rivals.front().second;
    finding.advice =
        kind == Rival::Traced  ? adviseOnSharing(scope, id, worstRival)
        : kind == Rival::OnDla ? adviseOnDlaContext(scope, id, worstRival)
        : worstRival == kNone
            ? adviseOnOutsider(scope, id)
            : fmt::format("The kernels of {} were not recorded. Stop it, or record it too.", names.front());
    return finding;
}

}  // namespace

std::vector<Finding> sharingFindings(const Scope& scope, std::span<const Finding> /*earlier*/) {
    std::vector<Finding> findings;
    for (GpuProcessId id = 0; id < usageOf(scope).size(); ++id) {
        if (usageOf(scope)[id].waitedFor.empty() || isProbeTrace(scope.trace)) {
            continue;
        }
        const Steady steady = delaysInSteadyPart(scope, id);
        for (const Rival kind : {Rival::Traced, Rival::Untraced, Rival::OnDla}) {
            if (auto finding = findLoss(scope, id, steady, kind)) {
                findings.push_back(std::move(*finding));
            }
        }
    }
    return findings;
}

}  // namespace slicescope
