#include <fmt/format.h>

#include "analysis/features/findings/costs.h"
#include "analysis/features/frames/frame_report.h"
#include "analysis/features/sharing/sharing_report.h"
#include "analysis/features/sharing/switch_records.h"
#include "analysis/features/what_if/remedies.h"
#include "analysis/model/statistics.h"
#include "analysis/table/format.h"

namespace slicescope {
namespace {

/// A process's steady part, and what others cost it there.
struct Steady {
    Span span;
    std::map<GpuProcessId, Wait> waits;
    /// Its busiest series, if it has frames.
    const FrameSeries* series = nullptr;
};

Steady delaysInSteadyPart(const Scope& scope, GpuProcessId id) {
    Steady steady{steadySpanOf(scope, id)};
    const auto series = std::ranges::find(framesOf(scope), id, &FrameSeries::gpuProcess);
    steady.series = series != framesOf(scope).end() ? &*series : nullptr;
    steady.waits = steadyWaitsOf(scope)[id];
    return steady;
}

void describeFrames(const FrameSummary& summary, Finding& finding) {
    finding.message += kGainMark;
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
            finding.cost += wait.total();
            finding.worst = wait.longest.length() > finding.worst.length() ? wait.longest : finding.worst;
        }
    }
    if (fractionOf(finding.cost, recordedTimeOf(scope, id)) < kLeastCost) {
        return std::nullopt;
    }
    std::ranges::sort(rivals, std::greater());
    std::vector<std::string> names;
    names.reserve(rivals.size());
    for (const auto& [lost, rival] : rivals) {
        names.push_back(scope.labelOf(rival));
    }
    const bool certain = kind != Rival::Untraced || sharingOf(scope).of(id).source == Source::Measured;
    finding.message = fmt::format("Taking turns with {}{} delayed {} by {}, and up to {} at a time.",
                                  certain ? "" : "what seems to be ", listed(names), scope.labelOf(id),
                                  kCostMark, formatDuration(finding.worst.length()));
    if (const auto summary =
            steady.series != nullptr ? summariseFrames(scope, *steady.series) : std::nullopt) {
        describeFrames(*summary, finding);
    }
    finding.remedy = std::make_shared<what_if::Remedy>(what_if::Remedy{
        .edit = what_if::moveOffGpu([&scope, id, kind](GpuProcessId other) {
            return (other == kNone || scope.trace.processOf(other) != scope.trace.processOf(id)) &&
                   kindOf(scope, other) == kind;
        }),
        .isOfRivals = true});
    const GpuProcessId worstRival = rivals.front().second;
    if (worstRival != kNone && rivals.size() == 1) {
        finding.briefRemedy = "run without " + names.front();
    }
    finding.advice =
        kind == Rival::Traced  ? adviseOnSharing(scope, id, worstRival)
        : kind == Rival::OnDla ? adviseOnDlaContext(scope, id, worstRival)
        : worstRival == kNone
            ? adviseOnOutsider(scope, id)
            : fmt::format("The kernels of {} were not recorded. Stop it, or record it too.", names.front());
    return finding;
}

}  // namespace

const std::vector<std::map<GpuProcessId, Wait>>& steadyWaitsOf(const Scope& scope) {
    return scope.once(+[](const Scope& part) {
        std::vector<std::map<GpuProcessId, Wait>> waits(usageOf(part).size());
        for (GpuProcessId id = 0; id < waits.size(); ++id) {
            if (!usageOf(part)[id].waitedFor.empty()) {
                waits[id] = measureWaits(part.trace, sharingOf(part), id, steadySpanOf(part, id));
            }
        }
        return waits;
    });
}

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
