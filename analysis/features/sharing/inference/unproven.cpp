#include "analysis/features/sharing/inference/stages.h"
#include "analysis/model/machine_times.h"
#include "analysis/model/statistics.h"

namespace slicescope::inference {
namespace {

std::vector<Nanos> heldByGroup(const Evidence& evidence, std::span<const Stay> stays) {
    std::vector<Nanos> held(evidence.sharing.gpuProcesses.size());
    for (const Stay& stay : stays) {
        if (stay.gpuProcess != kNone) {
            held[stay.gpuProcess] += spanOf(stay).length();
        }
    }
    return held;
}

std::vector<double> sharesOf(std::span<const Nanos> parts, std::span<const Nanos> wholes) {
    std::vector<double> shares;
    shares.reserve(parts.size());
    for (std::size_t group = 0; group < parts.size(); ++group) {
        shares.push_back(std::clamp(fractionOf(parts[group], wholes[group]), 0.0, 1.0));
    }
    return shares;
}

}  // namespace

std::vector<double> unprovenWithoutOutsider(const Evidence& evidence, const Schedule& schedule,
                                            std::span<const Stay> stays, std::span<const Stay> withHoles) {
    const std::vector<Nanos> held = heldByGroup(evidence, stays);
    std::vector<Nanos> unproven = held;
    for (const Stay& stay : withHoles) {
        const Span span = spanOf(stay);
        const Nanos grant = schedule.runTime[stay.gpuProcess] + schedule.deadTime;
        const bool overstayed =
            !schedule.rough && span.length() > grant && rivalWaits(evidence, stay.gpuProcess, span);
        unproven[stay.gpuProcess] -= overstayed ? grant : span.length();
    }
    return sharesOf(unproven, held);
}

std::vector<double> unprovenBesideOutsider(const Evidence& evidence, const UsualDurations& usual,
                                           const Schedule& schedule, std::span<const Stay> stays) {
    std::vector<Nanos> exposed(evidence.sharing.gpuProcesses.size());
    std::vector<Span> blind;
    for (const GpuProcessId id : evidence.unmeasured) {
        const GpuProcessSharing& gpuProcess = evidence.sharing.of(id);
        const auto kernels = evidence.trace.gpuProcess(id).kernels();
        for (std::uint32_t index = 0; index < kernels.size(); ++index) {
            const Span span = spanOf(kernels[index]);
            if (span.length() < machine::kShortestAbsence) {
                continue;
            }
            // A baseline longer than a grant may itself hold an absence.
            const Nanos typical = usual.typical(id, index);
            if (typical > 0 && typical < schedule.runTime[gpuProcess.group]) {
                continue;
            }
            // Where a recorded rival waited, the replay gave it only one grant a round.
            if (schedule.rough || !rivalWaits(evidence, gpuProcess.group, span)) {
                exposed[gpuProcess.group] += gpuProcess.held.coverage(span);
                blind.push_back(span);
            }
        }
    }
    const SpanSet unseen = SpanSet::of(std::move(blind));
    Nanos outsider = 0;
    Nanos seen = 0;
    std::vector<Nanos> guessed(exposed.size());
    for (const Stay& stay : stays) {
        if (stay.guessed) {
            guessed[stay.gpuProcess] += spanOf(stay).length();
        }
        const Nanos length = spanOf(stay).length() - unseen.coverage(spanOf(stay));
        outsider += stay.gpuProcess == kNone ? length : 0;
        seen += length;
    }
    // A kernel that hides the outsider takes in all of its time, while holding about half of the GPU or less.
    const double rate = std::min(1.0, 2 * fractionOf(outsider, seen));
    for (std::size_t group = 0; group < exposed.size(); ++group) {
        exposed[group] = scaled(std::max(exposed[group], guessed[group]), rate);
    }
    return sharesOf(exposed, heldByGroup(evidence, stays));
}

}  // namespace slicescope::inference
