#include <fmt/format.h>

#include "analysis/features/findings/costs.h"
#include "analysis/features/findings/platform.h"
#include "analysis/features/host/call_origins.h"
#include "analysis/features/stalls/call_roles.h"
#include "analysis/features/stalls/stall_names.h"
#include "analysis/features/stalls/stall_report.h"
#include "analysis/features/stalls/streams/holds.h"
#include "analysis/features/what_if/model/copy_speeds.h"
#include "analysis/features/what_if/remedies.h"
#include "analysis/model/names.h"
#include "analysis/model/statistics.h"
#include "analysis/table/format.h"

namespace slicescope {
namespace {

/// The calls of a steady part that have one flaw.
struct FlawedCalls {
    Tally tally;
    std::map<FunctionId, Nanos> byFunction;
    std::map<host::Origin, Nanos> byOrigin;
};

struct Wording {
    std::string what;
    std::string advice;
};

class StreamFinder {
public:
    StreamFinder(const Scope& scope, GpuProcessId id)
        : scope_(scope),
          id_(id),
          gpuProcess_(scope.trace.gpuProcess(id)),
          totals_(stallTotalsOf(scope)[id]),
          holds_(stallsOf(scope)[id].holds),
          who_(scope.labelOf(id)),
          platform_(scope.trace, id) {
        const stalls::CallRoles roles(scope.trace, gpuProcess_);
        for (const Call& call :
             startingBefore(scope.trace.host(gpuProcess_.process()).calls(), totals_.steady.end)) {
            const Span inside = spanOf(call).clippedTo(totals_.steady);
            if (const HoldCause flaw = inside.empty() ? HoldCause::None : roles.of(call).flaw;
                flaw != HoldCause::None) {
                calls_[flaw].tally.add(inside, kNone);
                calls_[flaw].byFunction[scope_.trace.catalog().namesakeOf(call.function)] += inside.length();
                calls_[flaw].byOrigin[host::callOriginsOf(scope).of(call)] += inside.length();
            }
        }
    }

    void findAll(std::vector<Finding>& findings) const {
        std::vector<HoldCause> suspects;
        for (const HoldCause cause :
             {HoldCause::DefaultStream, HoldCause::PageableCopy, HoldCause::ImplicitSync, HoldCause::Queue}) {
            const Tally& evidence = evidenceOf(cause);
            // The events of hooks block queues themselves.
            const bool mayBeOurs =
                cause == HoldCause::Queue && scope_.trace.hasEstimatedTimes(gpuProcess_.process());
            if (!mayBeOurs && fractionOf(evidence.total, totals_.recorded) >= kLeastCost &&
                !isSetUpInDisguise(scope_, id_, evidence)) {
                suspects.push_back(cause);
            }
        }
        std::ranges::stable_sort(suspects, std::greater(),
                                 [&](HoldCause cause) { return evidenceOf(cause).total; });
        for (const HoldCause cause : suspects) {
            const Wording wording = wordingOf(cause);
            if (auto finding = stallFinding(scope_, id_, nameOf(cause).id, evidenceOf(cause).total,
                                            evidenceOf(cause).longest, wording.what)) {
                finding->advice = wording.advice;
                finding->remedy = what_if::remedyOf(what_if::mend(cause));
                findings.push_back(std::move(*finding));
            }
        }
    }

private:
    const Tally& evidenceOf(HoldCause cause) const {
        return calls_.contains(cause) ? calls_.at(cause).tally : totals_.of(cause);
    }

    Wording wordingOf(HoldCause cause) const {
        switch (cause) {
            case HoldCause::DefaultStream: return onDefaultStream();
            case HoldCause::PageableCopy: return onPageableCopies();
            case HoldCause::ImplicitSync: return onImplicitSyncs();
            default: return onQueues();
        }
    }

    /// Such as `cudaFree and cudaMalloc`, the costliest first.
    std::string functionsOf(HoldCause cause) const {
        const FlawedCalls& calls = calls_.at(cause);
        std::vector<std::pair<FunctionId, Nanos>> functions(calls.byFunction.begin(), calls.byFunction.end());
        std::ranges::stable_sort(functions, std::greater(), [](const auto& entry) { return entry.second; });
        std::vector<std::string> names;
        for (const auto& [function, time] : functions) {
            if (50 * time >= calls.tally.total || names.empty()) {
                names.push_back(printable(scope_.trace.catalog().functionName(function)));
            }
        }
        return listed(names);
    }

    /// Such as ` That is in upload (infer.py:12).` Empty if the calls have no stacks.
    std::string describeCallers(HoldCause cause) const {
        const FlawedCalls& calls = calls_.at(cause);
        std::map<host::Site, Nanos> sites;
        for (const auto& [origin, time] : calls.byOrigin) {
            sites[host::callOriginsOf(scope_).siteOf(origin)] += time;
        }
        const auto& [site, time] =
            *std::ranges::max_element(sites, {}, [](const auto& entry) { return entry.second; });
        const double share = fractionOf(time, calls.tally.total);
        return site.function.empty() ? ""
               : share >= 0.9        ? fmt::format(" That is in {}.", site.label())
                              : fmt::format(" {} of that is in {}.", formatPercent(share), site.label());
    }

    std::string describeWorst(HoldCause cause) const {
        const Tally& tally = totals_.of(cause);
        const Hold& worst = *listedHoldOf(holds_, tally.work);
        return fmt::format(
            "At worst, the {} waited {} behind the {}.", workLabel(scope_.trace, gpuProcess_, worst.work),
            formatDuration(tally.longest.length()), workLabel(scope_.trace, gpuProcess_, worst.blocker));
    }

    Wording onDefaultStream() const {
        return {
            fmt::format(
                "Work in the default stream made the streams of {} run one after another, and held up {}. {}",
                who_,
                counted(totals_.of(HoldCause::DefaultStream).count, "kernel or copy", "kernels and copies"),
                describeWorst(HoldCause::DefaultStream)),
            "Give that work a stream, or create the other streams with cudaStreamNonBlocking, or compile "
            "with nvcc --default-stream per-thread. Where streams do need each other's results, join them "
            "with events."};
    }

    Wording onPageableCopies() const {
        const Tally& calls = evidenceOf(HoldCause::PageableCopy);
        return {fmt::format("{} made {} of pageable memory, so {} held its thread for {} and could not "
                            "overlap with other work.",
                            who_, counted(calls.count, "copy", "copies"),
                            functionsOf(HoldCause::PageableCopy), formatDuration(calls.total)) +
                    describeCallers(HoldCause::PageableCopy),
                adviseOnPinning() + " " + what_if::pinnedSpeedOf(scope_.trace, id_).describe()};
    }

    std::string adviseOnPinning() const {
        return platform_.isIoCoherent()
                   ? "Allocate the host's buffers once with cudaMallocHost, or pin them with "
                     "cudaHostRegister "
                     "(pin_memory in PyTorch), and copy with cudaMemcpyAsync."
                   : "Allocate the host's buffers once with cudaMallocHost (pin_memory in PyTorch), and copy "
                     "with cudaMemcpyAsync. On this board the CPU does not cache such memory, so have it "
                     "pass "
                     "over each buffer only once.";
    }

    std::string adviseOnAllocating() const {
        const std::optional<bool> hasPools = platform_.hasMemoryPools();
        return fmt::format(
            "Allocate buffers once and reuse them{}{}. cudaFree waits for all the work on the GPU, in every "
            "stream.",
            hasPools == false ? "" : ", or use cudaMallocAsync and cudaFreeAsync",
            hasPools.has_value() ? "" : " if the GPU has cudaDevAttrMemoryPoolsSupported, from CUDA 11.2 on");
    }

    Wording onImplicitSyncs() const {
        const FlawedCalls& calls = calls_.at(HoldCause::ImplicitSync);
        const FunctionId worst = std::ranges::max_element(calls.byFunction, {}, [](const auto& entry) {
                                     return entry.second;
                                 })->first;
        const CallKind kind = scope_.trace.kindOf(worst);
        return {fmt::format("{} held {} for {} in {}, and it launched nothing meanwhile.",
                            functionsOf(HoldCause::ImplicitSync), who_, formatDuration(calls.tally.total),
                            counted(calls.tally.count, "call")) +
                    describeCallers(HoldCause::ImplicitSync),
                kind == CallKind::Copy ? "Use cudaMemcpyAsync in the stream that needs the data."
                : kind != CallKind::Allocate && kind != CallKind::Free
                    ? "Make that call once before the loop, and keep what it gives."
                    : adviseOnAllocating()};
    }

    Wording onQueues() const {
        const Tally& tally = totals_.of(HoldCause::Queue);
        const bool isSure = listedHoldOf(holds_, tally.work)->isRecorded;
        const bool isCopy = frames::transferOf(gpuProcess_, tally.work) != nullptr;
        return {
            fmt::format(
                "{} of {} had all they needed, but {} behind unrelated work in a shared hardware queue. {}",
                counted(tally.count, "kernel or copy", "kernels and copies"), who_,
                isSure ? "stood" : "by their times stood", describeWorst(HoldCause::Queue)),
            fmt::format("A queue runs in the order of issue, so issue last {}. {}",
                        isCopy ? "the copies that follow long kernels" : "the work that will be ready last",
                        platform_.hasQueues() ? "Or ask for more queues with CUDA_DEVICE_MAX_CONNECTIONS, up "
                                                "to 32, or use fewer streams."
                                              : "Or use fewer streams.")};
    }

    const Scope& scope_;
    const GpuProcessId id_;
    const GpuProcess& gpuProcess_;
    const StallTotals& totals_;
    const std::span<const Hold> holds_;
    const std::string who_;
    const Platform platform_;
    std::map<HoldCause, FlawedCalls> calls_{{HoldCause::PageableCopy, {}}, {HoldCause::ImplicitSync, {}}};
};

}  // namespace

std::vector<Finding> streamFindings(const Scope& scope, std::span<const Finding> /*earlier*/) {
    std::vector<Finding> findings;
    for (GpuProcessId id = 0; id < stallTotalsOf(scope).size(); ++id) {
        if (!stallTotalsOf(scope)[id].steady.empty()) {
            StreamFinder(scope, id).findAll(findings);
        }
    }
    return findings;
}

}  // namespace slicescope
