#include <fmt/format.h>

#include "analysis/features/chip/chip_report.h"
#include "analysis/features/chip/dla.h"
#include "analysis/features/chip/quantities.h"
#include "analysis/features/chip/slowdown.h"
#include "analysis/features/findings/costs.h"
#include "analysis/features/findings/platform.h"
#include "analysis/features/sharing/sharing_report.h"
#include "analysis/features/what_if/remedies.h"
#include "analysis/model/names.h"
#include "analysis/model/statistics.h"
#include "analysis/table/format.h"

namespace slicescope {
namespace {

std::string adviseOnQueueing(const Scope& scope, const std::vector<DlaUse>& uses, const DlaUse& use) {
    const auto other = std::ranges::find_if(uses, [&](const DlaUse& candidate) {
        return candidate.engine != use.engine && candidate.engine != 0;
    });
    const std::string otherCore = other == uses.end()
                                      ? "the other DLA core, if the board has two"
                                      : scope.trace.printableText(other->engine) + ", if that has room";
    // Our sampler lists each core that the board has.
    const auto cores = std::ranges::count_if(scope.trace.catalog().counters(), [](const Counter& counter) {
        return counter.quantity == Quantity::DlaPowered && counter.source == "sysfs";
    });
    return fmt::format(
        "A DLA core runs one job at a time, to its end. Move one model {}to the GPU. Or submit both from one "
        "process, the urgent one first.",
        cores == 1 && other == uses.end()
            ? ""
            : "to " + otherCore + " (setDLACore, or trtexec --useDLACore), or ");
}

void findQueueing(const Scope& scope, std::vector<Finding>& findings) {
    constexpr std::int64_t kLeastMeasured = 3;
    constexpr std::int64_t kLeastEstimated = 20;
    const std::vector<DlaUse> uses = findDlaUses(scope.trace, scope.range);
    for (const DlaUse& use : uses) {
        const DlaWait wait = measureDlaWait(uses, use);
        const double share = fractionOf(wait.total, use.span().length());
        if (share < kLeastCost || wait.jobs < (wait.measured ? kLeastMeasured : kLeastEstimated)) {
            continue;
        }
        const Nanos run = use.medianRun();
        findings.push_back(
            {"dla_queueing", use.process, wait.total, wait.longest,
             fmt::format(
                 "Queueing behind {} on {} delayed {} by {}{}, {} of its run. For {} of its {}, {} of "
                 "work took {}.{}",
                 scope.trace.processLabel(wait.rival), scope.trace.printableText(use.engine),
                 scope.trace.processLabel(use.process), wait.measured ? "" : "up to ",
                 formatDuration(wait.total), formatPercent(share), formatCount(wait.jobs),
                 counted(std::ssize(use.jobs), "job"), formatDuration(run),
                 formatDuration(run + wait.typical),
                 wait.measured ? ""
                               : " This is estimated: the trace lacks the submissions, but the core "
                                 "never rested between these jobs."),
             adviseOnQueueing(scope, uses, use)});
    }
}

struct Explanation {
    /// Ends the sentence "Its kernels were slower ...".
    std::string when;
    std::string advice;
};

std::string meanText(const Scope& scope, CounterId counter, const SpanSet& times) {
    const std::optional<double> mean = meanOver(scope.trace, counter, times);
    return mean ? formatQuantity(scope.trace.catalog().counters()[counter].quantity, *mean) : "unknown";
}

/// The hottest sensor, if it was near the temperature at which such a GPU throttles.
CounterId hotSensor(const Scope& scope, GpuId gpu, const Condition& condition) {
    double hottest = scope.trace.catalog().gpus()[gpu].integrated == false ? 80'000 : 90'000;
    CounterId sensor = kNone;
    for (const CounterId id : countersFor(scope.trace, Quantity::Temperature, gpu)) {
        if (const double heat = meanOver(scope.trace, id, condition.during).value_or(0); heat >= hottest) {
            hottest = heat;
            sensor = id;
        }
    }
    return sensor;
}

std::string adviseOnLockingTheClock(const Platform& platform) {
    if (platform.isJetson() != false) {
        return "The governor lowers the clock when the GPU has pauses. Pin it with sudo jetson_clocks. If it "
               "still drops, check the power mode (sudo nvpmodel -q) and the power supply.";
    }
    return fmt::format(
        "nvidia-smi -q -d PERFORMANCE names the cause, which is often the power limit. For steady times, {}.",
        platform.mayReach(7, 0)
            ? "lock a clock that the GPU can hold: sudo nvidia-smi -lgc MHZ"
            : "set clocks that it can hold, if nvidia-smi -q -d SUPPORTED_CLOCKS lists any: sudo nvidia-smi "
              "-ac MEMORY,GRAPHICS");
}

Explanation explainClock(const Scope& scope, GpuProcessId id, const Condition& condition) {
    const Platform platform(scope.trace, id);
    const std::string when = fmt::format("while the GPU's clock was down from {} to {}",
                                         meanText(scope, condition.counter, condition.outside),
                                         meanText(scope, condition.counter, condition.during));
    if (const CounterId sensor = hotSensor(scope, scope.trace.gpuOf(id), condition); sensor != kNone) {
        return {fmt::format("{} and {} was {}, which points to heat", when,
                            counterLabel(scope.trace.catalog().counters()[sensor]),
                            meanText(scope, sensor, condition.during)),
                fmt::format(
                    "Cool it better, with more fan or more air, or choose a power {} that it can sustain.",
                    platform.isJetson() == true ? "mode" : "limit")};
    }
    return {when, adviseOnLockingTheClock(platform)};
}

Explanation explainDla(const Scope& /*scope*/, GpuProcessId /*id*/, const Condition& /*condition*/) {
    return {
        "while a DLA was busy",
        "The DLAs and the GPU share the memory's bandwidth and the power budget. Pin the memory's clock "
        "with sudo jetson_clocks, move less data with INT8 or smaller inputs, or start the DLA's work when "
        "the urgent GPU work has ended."};
}

Explanation explainBandwidth(const Scope& scope, GpuProcessId id, const Condition& condition) {
    return {
        fmt::format("while the memory controller's load was up from {} to {}",
                    meanText(scope, condition.counter, condition.outside),
                    meanText(scope, condition.counter, condition.during)),
        fmt::format("The CPUs, cameras, codecs and any DLAs share the memory with the GPU. Find what else "
                    "runs then, and save it copies or move it to another time.{}",
                    Platform(scope.trace, id).isJetson() == false
                        ? ""
                        : " sudo jetson_clocks pins the memory's clock.")};
}

struct Suspect {
    const char* id;
    Condition condition;
    Explanation (*explain)(const Scope&, GpuProcessId, const Condition&);
};

void findSlowdowns(const Scope& scope, GpuProcessId id, std::vector<Finding>& findings) {
    const Trace& trace = scope.trace;
    const GpuId gpu = trace.gpuOf(id);
    const Span steady = steadySpanOf(scope, id);
    // The more specific cause comes first, and keeps its kernels: a busy DLA also raises the EMC's load.
    std::vector<Suspect> suspects{
        {"clock_drop", lowClock(trace, sharingOf(scope), id, steady), explainClock}};
    if (trace.catalog().gpus()[gpu].integrated != false) {
        suspects.push_back({"dla_contention", busyDla(trace, steady), explainDla});
        suspects.push_back({"bandwidth_contention", highEmcLoad(trace, gpu, steady), explainBandwidth});
    }
    std::vector<SpanSet> explained;
    for (const Suspect& suspect : suspects) {
        const auto slowdown =
            measureSlowdown(trace, sharingOf(scope), id, steady, suspect.condition, explained);
        if (!slowdown || fractionOf(slowdown->cost, recordedTimeOf(scope, id)) < kLeastCost) {
            continue;
        }
        explained.push_back(suspect.condition.during);
        const Explanation explanation = suspect.explain(scope, id, suspect.condition);
        findings.push_back(
            {suspect.id, trace.processOf(id), slowdown->cost, slowdown->worst,
             fmt::format(
                 "The kernels of {} were {} slower {}. That cost about {}; {} went from {} "
                 "to {}. This is correlation, not proof: {} then, against {} like ones at other times.",
                 scope.labelOf(id), formatPercent(fractionOf(slowdown->cost, slowdown->usual)),
                 explanation.when, kCostMark, shortKernelName(trace.catalog().text(slowdown->name)),
                 formatDuration(slowdown->medianOutside), formatDuration(slowdown->medianDuring),
                 counted(slowdown->during, "kernel"), formatCount(slowdown->outside)),
             explanation.advice});
        findings.back().gpuProcess = id;
        findings.back().remedy =
            what_if::remedyOf(what_if::speedUpKernels(suspect.condition.during, slowdown->shares));
    }
}

}  // namespace

std::vector<Finding> chipFindings(const Scope& scope, std::span<const Finding> /*earlier*/) {
    std::vector<Finding> findings;
    findQueueing(scope, findings);
    if (!scope.trace.catalog().counters().empty() || !scope.trace.jobs().empty()) {
        for (GpuProcessId id = 0; id < usageOf(scope).size(); ++id) {
            findSlowdowns(scope, id, findings);
        }
    }
    return findings;
}

}  // namespace slicescope
