#include <map>

#include "analysis/features/sharing/inference/stages.h"
#include "analysis/model/machine_times.h"
#include "analysis/model/parallel.h"
#include "analysis/model/statistics.h"
#include "collector/base/progress.h"

namespace slicescope::inference {
namespace {

/// The clocks of two processes differ slightly, which can make their stays overlap.
std::vector<Stay> merged(std::span<const Stay> first, std::span<const Stay> second) {
    std::vector<Stay> stays;
    stays.reserve(first.size() + second.size());
    std::ranges::merge(first, second, std::back_inserter(stays), {}, &Stay::start, &Stay::start);
    Nanos free = kAllTime.start;
    for (Stay& stay : stays) {
        stay.start = std::max(stay.start, free);
        free = std::max(free, stay.end);
    }
    std::erase_if(stays, [](const Stay& stay) { return stay.end <= stay.start; });
    return stays;
}

/// The closest two recorded stays of different processes usually come.
std::optional<Nanos> recordedSwitchCost(std::span<const Stay> stays) {
    std::vector<Nanos> gaps;
    for (std::size_t index = 1; index < stays.size(); ++index) {
        if (stays[index].gpuProcess != stays[index - 1].gpuProcess) {
            gaps.push_back(std::max<Nanos>(0, stays[index].start - stays[index - 1].end));
        }
    }
    return gaps.size() < kLeastSliceSamples ? std::nullopt : std::optional(quantile(gaps, 0.05));
}

TimeSlice given(Nanos slice, const TimeSlice& inferred, const SwitchGaps& switchGaps) {
    TimeSlice result{
        Source::Given, slice, slice, slice, inferred.switchCost, 0, "It was given with --slice."};
    if (const Nanos dead = switchGaps.leastDeadTime(); !result.switchCost && dead > 0 && dead < slice / 4) {
        result.switchCost = dead / 2;
    }
    if (inferred.known() && (slice < scaled(inferred.low, 0.97) || slice > scaled(inferred.high, 1.03))) {
        result.reason += " The kernel times contradict it; leave the option out to see what they show.";
    }
    return result;
}

void adoptEstimates(const Evidence& evidence, const SliceEstimates& estimates, TimeSlice& common,
                    Sharing& sharing) {
    for (const GpuProcessId id : evidence.unmeasured) {
        sharing.of(id).timeSlice = estimates.own[sharing.of(id).group];
    }
    if (!common.known() && common.reason.empty()) {
        const auto samples = std::max(common.samples, estimates.common.samples);
        common = estimates.common;
        common.samples = common.known() ? common.samples : samples;
    }
    const auto contradicts = [&](GpuProcessId id) {
        const TimeSlice& own = sharing.of(id).timeSlice;
        return own.known() && (own.low > scaled(common.high, 1.06) || own.high < scaled(common.low, 0.94));
    };
    if (common.known() && std::ranges::any_of(evidence.gpuProcesses, contradicts)) {
        common = {.samples = common.samples, .reason = kSlicesDiffer, .differsByProcess = true};
    }
    for (const GpuProcessId id : evidence.unmeasured) {
        if (TimeSlice& own = sharing.of(id).timeSlice; own.known() && common.known()) {
            own = common;
        }
    }
}

Schedule scheduleFor(const Evidence& evidence, const TimeSlice& common, const SwitchGaps& switchGaps,
                     std::optional<Nanos> roughTurn) {
    const TimeSlice* example = &common;
    for (const GpuProcessId id : evidence.gpuProcesses) {
        example = example->known() ? example : &evidence.sharing.of(id).timeSlice;
    }
    // Where slices differ, a recorded rival's long turn cannot be told from an unrecorded rival's.
    Schedule schedule{.rough = !common.known(), .allowHoles = !common.differsByProcess};
    // With nothing to go by, short turns share an overlap evenly.
    const Nanos turn = example->known() ? example->slice + example->switchCost.value_or(0)
                                        : std::max(roughTurn.value_or(0), 2 * machine::kShortestAbsence);
    const Nanos closest = std::min(switchGaps.closest.value_or(Closest{}).gap, machine::kShortestAbsence / 2);
    schedule.deadTime = example->known() && example->switchCost
                            ? 2 * *example->switchCost
                            : std::max(switchGaps.leastDeadTime(), closest);
    schedule.deadTime = std::min(schedule.deadTime, turn / (example->known() ? 3 : 12));
    schedule.runTime.assign(evidence.sharing.gpuProcesses.size(),
                            std::max<Nanos>(1, turn - schedule.deadTime));
    for (const GpuProcessId id : evidence.gpuProcesses) {
        if (const TimeSlice& own = evidence.sharing.of(id).timeSlice; own.known() && !common.known()) {
            schedule.runTime[id] = std::max(own.slice - schedule.deadTime / 2, own.slice / 2);
        }
    }
    return schedule;
}

/// Where a process has records, they stand.
std::vector<Stay> whereUnrecorded(std::span<const Stay> inferred, const Sharing& sharing) {
    std::vector<Stay> kept;
    for (const Stay& stay : inferred) {
        const GpuProcessSharing& gpuProcess = sharing.of(stay.gpuProcess);
        if (gpuProcess.source != Source::Measured) {
            kept.push_back(stay);
        }
        for (const Span& hole : touching(gpuProcess.unrecorded.spans(), spanOf(stay))) {
            const Span part = spanOf(stay).clippedTo(hole);
            kept.push_back({part.start, part.end, stay.gpuProcess, stay.guessed});
        }
    }
    return kept;
}

void addToHeld(const Evidence& evidence, std::span<const Stay> inferred, Sharing& sharing) {
    std::map<GpuProcessId, std::vector<Span>> byGroup;
    for (const Stay& stay : inferred) {
        byGroup[stay.gpuProcess].push_back(spanOf(stay));
    }
    for (auto& [group, spans] : byGroup) {
        SpanSet& held = sharing.of(group).held;
        spans.insert(spans.end(), held.spans().begin(), held.spans().end());
        held = SpanSet::of(std::move(spans));
    }
    for (const GpuProcessId id : evidence.unmeasured) {
        sharing.of(id).held = sharing.gpuProcesses[sharing.of(id).group].held;
    }
}

void setUnproven(const Evidence& evidence, std::span<const double> byGroup, Sharing& sharing) {
    for (const GpuProcessId id : evidence.unmeasured) {
        sharing.of(id).unproven = byGroup[sharing.of(id).group];
    }
}

}  // namespace

void completeResidency(const Trace& trace, GpuId gpu, std::span<const RecordedStay> recorded,
                       std::span<const TurnCopy> copies, std::optional<Nanos> givenSlice, Sharing& sharing) {
    Evidence evidence{trace, sharing, trace.gpuProcessesOn(gpu), {}, recorded};
    std::ranges::copy_if(
        evidence.gpuProcesses, std::back_inserter(evidence.unmeasured), [&](GpuProcessId id) {
            return sharing.of(id).source != Source::Measured && !trace.gpuProcess(id).kernels().empty();
        });
    evidence.loose = findLooseEdges(trace, evidence.gpuProcesses, copies, sharing);
    const std::vector<Stay> measured(recorded.begin(), recorded.end());
    std::vector<Stay>& stays = sharing.gpus[gpu].stays = merged(measured, {});
    Nanos switchCost = recordedSwitchCost(stays).value_or(0);
    Nanos shortestHole = std::max(machine::kShortestAbsence, 3 * switchCost);
    if (evidence.unmeasured.empty() && evidence.loose.empty()) {
        stays = merged(stays, findOutsiderStays(evidence, stays, shortestHole, switchCost, false));
        return;
    }

    const SwitchGaps switchGaps = findSwitchGaps(evidence);
    const UsualDurations usual(evidence, switchGaps);
    const SliceEstimates estimates = estimateSlices(evidence, switchGaps, usual);
    TimeSlice& common = sharing.gpus[gpu].timeSlice;
    adoptEstimates(evidence, estimates, common, sharing);
    if (givenSlice && common.source != Source::Measured) {
        common = given(*givenSlice, common, switchGaps);
    }
    Schedule schedule = scheduleFor(evidence, common, switchGaps, estimates.roughTurn);
    schedule.stateTime = estimates.stateTime;
    switchCost = std::max(switchCost, schedule.deadTime / 2);
    shortestHole = std::max(shortestHole, 3 * switchCost);
    if (switchGaps.closest && !evidence.unmeasured.empty()) {
        // Between recorded rivals, the replay itself errs by this much.
        shortestHole = std::max(
            {shortestHole, scaled(switchGaps.closest->gap, 1.5), std::ranges::max(schedule.runTime) / 10});
    }
    const auto play = [&](bool allowHoles, bool hasOutsider) {
        checkCancelled();
        Schedule supposed = schedule;
        supposed.allowHoles = allowHoles;
        supposed.hasOutsider = hasOutsider;
        return whereUnrecorded(playRoundRobin(evidence, usual, supposed), sharing);
    };
    std::vector<Stay> withHoles;
    std::vector<Stay> inferred;
    // Mostly there turns out to be no outsider.
    runInParallel([&] { withHoles = play(schedule.allowHoles, false); },
                  [&] { inferred = play(false, false); });
    const Suspicion suspicion = weighHoles(evidence, usual, merged(measured, withHoles), shortestHole);
    schedule.allowHoles = schedule.hasOutsider = suspicion == Suspicion::Shown;
    if (schedule.hasOutsider) {
        inferred = play(true, true);
    }
    addToHeld(evidence, inferred, sharing);
    stays = merged(measured, inferred);
    stays = merged(stays, findOutsiderStays(evidence, stays, shortestHole, switchCost, schedule.hasOutsider));
    if (suspicion == Suspicion::Shown) {
        setUnproven(evidence, unprovenBesideOutsider(evidence, usual, schedule, stays), sharing);
    } else if (suspicion == Suspicion::Possible) {
        setUnproven(evidence, unprovenWithoutOutsider(evidence, schedule, inferred, withHoles), sharing);
    }
}

}  // namespace slicescope::inference
