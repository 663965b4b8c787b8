#include "analysis/features/sharing/inference/grant_lengths.h"
#include "analysis/features/sharing/inference/stages.h"
#include "analysis/model/machine_times.h"
#include "analysis/model/statistics.h"

namespace slicescope::inference {
namespace {

/// A figure is used only if the evidence leaves no more than this open on either side of it.
constexpr double kMostDoubt = 0.025;

constexpr const char* kNoCommonLength = "The stays that were cut have no common length.";

/// A grant is renewed while nobody waits; measured_slice.cpp has the same two tests.
std::optional<Grant> asGrant(const Evidence& evidence, GpuProcessId group, const CutStay& cutStay) {
    const Nanos halfWay =
        cutStay.seen.start + (cutStay.least() - std::min(cutStay.mostBefore, cutStay.least())) / 2;
    const bool rivalWaited = std::ranges::any_of(evidence.gpuProcesses, [&](GpuProcessId id) {
        const GpuProcessSharing& rival = evidence.sharing.of(id);
        return rival.group != group && rival.demand.contains(halfWay) &&
               rival.demand.contains(cutStay.seen.end);
    });
    const Grant grant{cutStay, busyRivals(evidence, group, cutStay.silentSpan())};
    const bool longAbsence = grant.busyRivals == 0 && cutStay.cutKernel.known() &&
                             cutStay.silence - cutStay.cutKernel.most >= scaled(cutStay.least(), 0.9);
    return rivalWaited || longAbsence ? std::optional(grant) : std::nullopt;
}

bool isSharp(const Consensus& consensus, double doubt = kMostDoubt) {
    return std::max(consensus.best - consensus.open.least, consensus.open.most - consensus.best) <=
           scaled(consensus.best, doubt);
}

struct Estimate {
    TimeSlice slice;
    /// The rivals' turns were not as long as these grants.
    bool rivalsDiffer = false;
    Nanos stateTime = 0;
};

/// The part of the dead time that goes on saving and restoring a cut kernel, and so lies within the stay.
/// Hand-overs are slower after a cut by the quickest saving, and on an H200 the whole is up to three times
/// that; a loose bound on the saving is long enough as it is. More is likely an unrecorded rival's stay.
Nanos stateTimeOf(Nanos deadTime, const SwitchGaps& switchGaps) {
    if (!switchGaps.closest || !switchGaps.closestAfterCut) {
        return 0;
    }
    const Nanos saving = switchGaps.closestAfterCut->gap - switchGaps.closest->gap;
    return std::max<Nanos>(0, std::min(deadTime - switchGaps.closest->gap,
                                       (switchGaps.closestAfterCut->isTight ? 3 : 1) * saving));
}

Estimate inferred(Nanos runTime, Nanos deadTime, Nanos stateTime, Bounds interval, std::int64_t samples) {
    const Nanos switchCost = (deadTime - stateTime) / 2;
    return {.slice = {Source::Inferred, runTime + deadTime - switchCost, std::min(interval.least, runTime),
                      std::max(interval.most, runTime + deadTime), switchCost, samples, kDeadTimeIsSplit,
                      false, true},
            .stateTime = stateTime};
}

/// A turn is the run time plus the dead time, and the evidence must fix two of the three.
Estimate estimate(std::span<const Grant> grants, const SwitchGaps& switchGaps, bool turnsMayBeEqual) {
    const auto samples = std::ssize(grants);
    const auto unknown = [&](const char* reason) { return Estimate{{.samples = samples, .reason = reason}}; };
    if (samples < kLeastSliceSamples) {
        return unknown("");
    }
    const Consensus run = findRunTime(grants);
    if (run.open.most < machine::kShortestAbsence || !haveCommonLength(grants, run.best)) {
        return unknown(kNoCommonLength);
    }
    // A loose bound on the dead time will do while half of it is a small part of the slice.
    const std::optional<Closest> closest = switchGaps.closestAfterCut;
    // A tight one errs less, and so may be up to a quarter of the run time rather than a ninth.
    const bool deadIsKnown = closest && closest->gap <= run.best / (closest->isTight ? 4 : 9);
    // Saving a context takes longer for some kernels than for those that came closest: up to 70% longer, but
    // by no more than 5% of a slice. The last bound is a little above the largest share that was just
    // accepted.
    const Nanos gap = closest ? closest->gap : run.best;
    const Bounds dead{switchGaps.leastDeadTime() / 2,
                      std::min({scaled(gap, 1.7), gap + run.best / 20,
                                scaled(run.best, closest && !closest->isTight ? 0.14 : 0.3)})};

    const std::optional<Consensus> turn = turnsMayBeEqual ? findTurn(grants, run.best) : std::nullopt;
    const bool rivalsDiffer =
        turn && !turn->open.meets({run.open.least + dead.least, run.open.most + dead.most}, 0.01);
    if (turn && !rivalsDiffer && isSharp(*turn)) {
        if (isSharp(run)) {
            const Nanos difference =
                std::clamp(turn->best - run.best, dead.least, std::max(dead.least, dead.most));
            return inferred(turn->best - difference, difference, stateTimeOf(difference, switchGaps),
                            {run.open.least, turn->open.most}, samples);
        }
        // The turn is the mean over all processes, so these grants must also be close to it.
        if (deadIsKnown && isSharp(run, 3 * kMostDoubt)) {
            return inferred(turn->best - closest->gap, closest->gap, stateTimeOf(closest->gap, switchGaps),
                            {turn->open.least - dead.most, turn->open.most}, samples);
        }
    }
    if (!isSharp(run)) {
        return unknown("The kernels are too long, or too irregular, to show where turns begin and end.");
    }
    if (!deadIsKnown) {
        return unknown("No hand-over shows how long a switch takes.");
    }
    // The closest switch lacks the restoring of a cut kernel, so a turn that is seen whole is better.
    const std::optional<Consensus> seen = findSeenTurn(grants);
    const bool isSeen = closest->isTight && seen && isSharp(*seen) &&
                        seen->open.meets({run.open.least + dead.least, run.open.most + dead.most}, 0);
    const Nanos deadTime =
        isSeen ? std::clamp(seen->best - run.best, dead.least, std::max(dead.least, dead.most))
               : closest->gap;
    // A loose bound errs on the long side already.
    const Nanos stateTime = closest->isTight ? stateTimeOf(deadTime, switchGaps) : 0;
    Estimate result = inferred(isSeen ? seen->best - deadTime : run.best, deadTime, stateTime,
                               {run.open.least, run.open.most + dead.most}, samples);
    result.rivalsDiffer = rivalsDiffer;
    return result;
}

/// Errs on the short side, where a replay shares a doubtful stretch evenly.
std::optional<Nanos> roughTurn(const CutStays& cutStays) {
    std::vector<Nanos> leasts;
    std::vector<Nanos> mosts;
    for (const std::vector<CutStay>& ofGroup : cutStays.byGroup) {
        std::ranges::transform(ofGroup, std::back_inserter(leasts), &CutStay::least);
        std::ranges::transform(ofGroup, std::back_inserter(mosts), &CutStay::most);
    }
    if (mosts.empty()) {
        return std::nullopt;
    }
    const Nanos least = quantile(leasts, 0.9);
    const Nanos most = quantile(mosts, 0.1);
    // The upper bounds are loose, so they may raise the lower ones by only 30%, unless those show under an
    // eighth.
    return std::clamp(most, least, std::max(scaled(least, 1.3), most / 8));
}

/// One slice for all groups, if their grants allow it.
Estimate estimateCommon(const std::vector<std::vector<Grant>>& grants, const SwitchGaps& switchGaps) {
    std::vector<Grant> pooled;
    Bounds agreed{0, kAllTime.end / 2};
    bool allAreSharp = true;
    for (const std::vector<Grant>& ofGroup : grants) {
        if (!ofGroup.empty()) {
            const Consensus own = findRunTime(ofGroup);
            agreed = {std::max(agreed.least, own.open.least), std::min(agreed.most, own.open.most)};
            allAreSharp = allAreSharp && isSharp(own);
            pooled.insert(pooled.end(), ofGroup.begin(), ofGroup.end());
        }
    }
    if (agreed.least > scaled(agreed.most, 1 + kJitter) && std::ssize(pooled) >= kLeastSliceSamples) {
        return {{.samples = std::ssize(pooled), .reason = kSlicesDiffer, .differsByProcess = true}};
    }
    Estimate common = estimate(pooled, switchGaps, true);
    if (common.rivalsDiffer && !allAreSharp) {
        return {{.samples = std::ssize(pooled),
                 .reason =
                     "The absences are not whole turns: the processes have different slices or priorities, "
                     "or an unrecorded one took part."}};
    }
    return common;
}

}  // namespace

SliceEstimates estimateSlices(const Evidence& evidence, const SwitchGaps& switchGaps,
                              const UsualDurations& usual) {
    const CutStays cutStays = findCutStays(evidence, switchGaps, usual);
    SliceEstimates estimates{.own = std::vector<TimeSlice>(cutStays.byGroup.size()),
                             .roughTurn = roughTurn(cutStays)};
    if (cutStays.waitsForBlocks) {
        estimates.common.reason =
            "This GPU seems to switch only between thread blocks, so stays overrun the slice by varying "
            "amounts.";
        std::ranges::fill(estimates.own, estimates.common);
        return estimates;
    }
    std::vector<std::vector<Grant>> grants(cutStays.byGroup.size());
    for (GpuProcessId group = 0; group < grants.size(); ++group) {
        for (const CutStay& cutStay : cutStays.byGroup[group]) {
            if (const auto grant = asGrant(evidence, group, cutStay)) {
                grants[group].push_back(*grant);
            }
        }
    }
    const Estimate common = estimateCommon(grants, switchGaps);
    estimates.common = common.slice;
    estimates.stateTime = common.stateTime;
    for (GpuProcessId group = 0; group < grants.size(); ++group) {
        estimates.own[group] = estimate(grants[group], switchGaps, estimates.common.known()).slice;
    }
    if (estimates.common.differsByProcess && std::ranges::none_of(estimates.own, &TimeSlice::known)) {
        estimates.common.reason = kNoCommonLength;
    }
    return estimates;
}

}  // namespace slicescope::inference
