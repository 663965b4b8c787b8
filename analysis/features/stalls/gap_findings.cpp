#include <fmt/format.h>

#include "analysis/features/chip/energy.h"
#include "analysis/features/findings/costs.h"
#include "analysis/features/findings/platform.h"
#include "analysis/features/host/host_gaps.h"
#include "analysis/features/host/host_report.h"
#include "analysis/features/ranges/counted_names.h"
#include "analysis/features/sharing/sharing_report.h"
#include "analysis/features/stalls/gaps.h"
#include "analysis/features/stalls/stall_names.h"
#include "analysis/features/stalls/stall_report.h"
#include "analysis/features/what_if/remedies.h"
#include "analysis/model/machine_times.h"
#include "analysis/model/names.h"
#include "analysis/model/statistics.h"
#include "analysis/table/format.h"
#include "collector/events/facts.h"

namespace slicescope {
namespace {

class GapFinder {
public:
    GapFinder(const Scope& scope, GpuProcessId id, std::span<const Finding> earlier)
        : scope_(scope),
          id_(id),
          gpuProcess_(scope.trace.gpuProcess(id)),
          totals_(stallTotalsOf(scope)[id]),
          who_(scope.labelOf(id)) {
        for (const Finding& other : earlier) {
            if (other.gpuProcess == id && (other.id == "gil_contention" || other.id == "cpu_contention")) {
                contended_.push_back(other.id == "gil_contention" ? ThreadState::Gil : ThreadState::Runnable);
            }
        }
    }

    std::optional<Finding> findLateWakeUps() const {
        const Tally& gaps = totals_.of(GapCause::SyncWakeup);
        const Nanos cost = uncontended(GapCause::SyncWakeup) - gaps.count * machine::kNoticeWhileSpinning;
        auto finding = find(
            GapCause::SyncWakeup, cost,
            fmt::format("{} woke late from {}: on average {} after the GPU had finished, and up to {}.", who_,
                        counted(gaps.count, "sync"), meanOf(gaps), formatDuration(gaps.longest.length())));
        if (finding) {
            if (const std::optional<Energy> energy = totalEnergy(scope_.trace, totals_.steady)) {
                finding->message += fmt::format(
                    " At the {} of its steady part, the time lost is about {}.", formatWatts(energy->watts()),
                    formatJoules(energy->watts() * static_cast<double>(cost) / 1e9));
            }
            finding->advice = adviseOnWakeUps(cost);
            finding->remedy =
                what_if::remedyOnHost(gapsOf(GapCause::SyncWakeup, machine::kNoticeWhileSpinning));
        }
        return finding;
    }

    std::optional<Finding> findLateHost() const {
        const Tally& gaps = totals_.of(GapCause::HostLate);
        auto finding = find(
            GapCause::HostLate, uncontended(GapCause::HostLate),
            fmt::format(
                "The GPU had nothing to do {} while {} was outside CUDA, for {} on average and up to {}.{}",
                gaps.count == 1 ? "once" : counted(gaps.count, "time"), who_, meanOf(gaps),
                formatDuration(gaps.longest.length()), describeRanges()));
        if (!finding) {
            return finding;
        }
        finding->remedy = what_if::remedyOnHost(gapsOf(GapCause::HostLate, 0));
        const std::string rangeKind = isFromTorch() ? "record_function" : "NVTX";
        const std::optional<LateHostAccount> account = accountForLateHost(scope_, id_, contended_);
        if (account) {
            finding->message = account->message + describeRanges();
            finding->worst = account->worst;
            finding->briefRemedy = account->briefRemedy;
        }
        const bool isUnmarked = 2 * lateOutsideRanges() > gaps.total;
        const std::optional<bool> isPaced = stallsOf(scope_)[id_].rhythm.pace.isPaced;
        finding->message +=
            isUnmarked && !account ? fmt::format(" No {} range tells what it was doing.", rangeKind) : "";
        if (isPaced == true) {
            finding->message +=
                isUnmarked ? " This is within its frames, and not the wait for its clock." : "";
        } else if ((!account || !account->knowsState) &&
                   (isUnmarked || (!isPaced && mayLieBetweenFrames(gaps.total)))) {
            finding->message += isPaced ? " Its frames keep to no clock."
                                        : " The trace does not show whether a clock paces it.";
            finding->message += " If it was waiting for input, this is headroom and no fault.";
            finding->premise = "If it was not";
            finding->briefRemedy = "if that is work, overlap it";
        } else if (account && account->sleepsOnTimer && !isPaced && mayLieBetweenFrames(gaps.total)) {
            finding->message +=
                " The trace does not show whether that sleep keeps to a clock, which would make it headroom "
                "and no fault.";
            finding->premise = "If it does not";
            finding->briefRemedy = "perhaps " + finding->briefRemedy;
        }
        finding->advice =
            account && !account->advice.empty()
                ? account->advice
                : "Launch the next work before the host does its own, or move the host's work to another "
                  "thread. "
                  "If it polls and sleeps, wait in cudaStreamSynchronize or on an event instead. Finer " +
                      rangeKind + " ranges show where the time goes.";
        return finding;
    }

    std::optional<Finding> findSlowLaunches() const {
        const Tally& gaps = totals_.of(GapCause::LaunchBound);
        auto finding = find(
            GapCause::LaunchBound,
            uncontended(GapCause::LaunchBound) - gaps.count * machine::kBetweenQueuedKernels,
            fmt::format("{} launches more slowly than the GPU works: the GPU waited for {}, {} on average.",
                        who_, counted(gaps.count, "launch", "launches"), meanOf(gaps)));
        if (finding) {
            finding->advice = adviseOnLaunching();
            finding->advice += isFromTorch() ? "The PyTorch profiler slows each operator, most of all with "
                                               "shapes or stacks, so the gain may be much less."
                                             : "Recording slows each launch by a few microseconds, so the "
                                               "gain may be somewhat less.";
            finding->remedy = what_if::remedyOf(what_if::launchAsGraphs());
        }
        return finding;
    }

private:
    static std::string meanOf(const Tally& gaps) {
        return formatDuration(gaps.total / std::max<std::int64_t>(1, gaps.count));
    }

    /// Graphs came with CUDA 10, and PyTorch has them only with CUDA 11.
    std::string adviseOnLaunching() const {
        const Platform platform(scope_.trace, id_);
        if (platform.hasCuda(10000) == false) {
            return "Fuse small kernels, or use a larger batch. ";
        }
        return fmt::format(
            "Capture the launches in a CUDA graph and launch that ({}, or trtexec --useCudaGraph), or fuse "
            "small kernels, or use a larger batch. ",
            platform.hasCuda(11000) == false ? "cudaStreamBeginCapture" : "torch.cuda.graph");
    }

    /// The gaps of that cause, less what a finding on the GIL or on cores has been charged of them.
    Nanos uncontended(GapCause cause) const {
        Nanos time = totals_.of(cause).total;
        for (const ThreadState state : contended_) {
            time -= host::hostGapsOf(scope_)[id_].of(cause).timeIn(state);
        }
        return time;
    }

    /// Each without the time at its start that would remain.
    SpanSet gapsOf(GapCause cause, Nanos remaining) const {
        SpanSet spans;
        forEachGap(scope_.trace, sharingOf(scope_), id_, stallsOf(scope_)[id_], totals_.steady,
                   [&](const Gap& gap) {
                       if (gap.cause == cause && gap.end - gap.start > remaining) {
                           spans.append({gap.start + remaining, gap.end});
                       }
                   });
        return spans;
    }

    std::optional<Finding> find(GapCause cause, Nanos cost, const std::string& what) const {
        const Tally& gaps = totals_.of(cause);
        return isSetUpInDisguise(scope_, id_, gaps)
                   ? std::nullopt
                   : stallFinding(scope_, id_, nameOf(cause).id, cost, gaps.longest, what);
    }

    /// Whether most of that time could be the wait for a clock.
    bool mayLieBetweenFrames(Nanos late) const {
        return 2 * (totals_.recorded - timeInFrames(scope_, id_)) > late;
    }

    Nanos lateOutsideRanges() const { return totals_.lateIn.contains(0) ? totals_.lateIn.at(0) : 0; }

    bool isFromTorch() const {
        return scope_.trace.catalog().fact(facts::kImportedFrom) == ImportSource::Torch;
    }

    std::string describeRanges() const {
        std::map<std::string_view, Nanos> lateIn;
        for (const auto& [id, late] : totals_.lateIn) {
            const std::string_view name = scope_.trace.catalog().text(id);
            lateIn[countsFrames(name) ? withoutCounter(name) : name] += late;
        }
        lateIn.erase("");
        std::vector<std::pair<std::string_view, Nanos>> ranked(lateIn.begin(), lateIn.end());
        std::ranges::stable_sort(ranked, std::greater(), [](const auto& entry) { return entry.second; });
        constexpr std::size_t kMostRanges = 4;
        const Nanos total = totals_.of(GapCause::HostLate).total;
        const char* const kind = isFromTorch() ? "range" : "NVTX range";
        std::vector<std::string> parts;
        for (const auto& [name, late] : std::span(ranked).first(std::min(ranked.size(), kMostRanges))) {
            if (fractionOf(late, total) >= 0.95) {
                return fmt::format(" It was in the {} \"{}\".", kind, printable(name));
            }
            if (fractionOf(late, total) >= 0.05) {
                parts.push_back(fmt::format("{} in {}\"{}\"", formatPercent(fractionOf(late, total)),
                                            parts.empty() ? fmt::format("the {} ", kind) : "",
                                            printable(name)));
            }
        }
        return parts.empty() ? "" : " Of that time, it spent " + listed(parts) + ".";
    }

    /// Such as `ProfilerStep#12`, where each frame has a name of its own.
    bool countsFrames(std::string_view range) const {
        return std::ranges::count(framesOf(scope_), withoutCounter(range), &FrameSeries::name) > 0;
    }

    /// That of the context whose work came after the latest wake-up.
    Scheduling scheduling() const {
        const Catalog& catalog = scope_.trace.catalog();
        const StreamId stream =
            frames::workOf(scope_.trace, gpuProcess_, totals_.of(GapCause::SyncWakeup).work).stream;
        return catalog.contexts()[catalog.streams()[stream].context].scheduling;
    }

    std::string adviseOnWakeUps(Nanos cost) const {
        Nanos waiting = 0;
        Nanos forEvents = 0;
        for (const Call& call :
             startingIn(scope_.trace.host(gpuProcess_.process()).calls(), totals_.steady)) {
            if (scope_.trace.kindOf(call) == CallKind::Sync) {
                waiting += call.end - call.start;
                forEvents += scope_.trace.catalog().functionName(call.function).ends_with("EventSynchronize")
                                 ? call.end - call.start
                                 : 0;
            }
        }
        const std::string trade = fmt::format("That would keep a CPU core busy for the {} that it waits.",
                                              formatDuration(std::max<Nanos>(0, waiting - cost)));
        const std::string spin =
            "call cudaSetDeviceFlags(cudaDeviceScheduleSpin) before its first CUDA call. " + trade;
        const std::string queue =
            " Or launch the next work before waiting, so that the GPU does not run dry.";
        const std::string crowded = " Give the thread a core of its own, or a higher priority.";
        if (2 * forEvents > waiting && scheduling() != Scheduling::Blocking) {
            return "It waits for events. If they are made with cudaEventBlockingSync, the thread sleeps: "
                   "leave that flag out. " +
                   trade + queue;
        }
        switch (scheduling()) {
            case Scheduling::Blocking:
                return "Its context has cudaDeviceScheduleBlockingSync, so the thread sleeps in a sync. " +
                       capitalised(spin) + queue;
            case Scheduling::Spin:
                return "Its context already spins, so the thread must have lost its core." + crowded + queue;
            case Scheduling::Yield:
                return "Its context has cudaDeviceScheduleYield, so other threads get its core while it "
                       "waits. " +
                       capitalised(spin) + queue;
            case Scheduling::Auto:
                return "Its context leaves it to CUDA how to wait, which can mean sleeping, as on a "
                       "Jetson. " +
                       capitalised(spin) + queue;
            case Scheduling::Unknown: break;
        }
        return "The trace does not have the context's scheduling flag. If it is "
               "cudaDeviceScheduleBlockingSync, " +
               spin + queue;
    }

    const Scope& scope_;
    const GpuProcessId id_;
    const GpuProcess& gpuProcess_;
    const StallTotals& totals_;
    const std::string who_;
    std::vector<ThreadState> contended_;
};

}  // namespace

std::vector<Finding> gapFindings(const Scope& scope, std::span<const Finding> earlier) {
    std::vector<Finding> findings;
    for (GpuProcessId id = 0; id < stallTotalsOf(scope).size(); ++id) {
        const GapFinder finder(scope, id, earlier);
        for (const auto& finding :
             {finder.findLateWakeUps(), finder.findLateHost(), finder.findSlowLaunches()}) {
            if (finding) {
                findings.push_back(*finding);
            }
        }
    }
    return findings;
}

}  // namespace slicescope
