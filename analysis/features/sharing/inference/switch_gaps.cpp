#include "analysis/features/sharing/inference/switch_gaps.h"

#include <set>

#include "analysis/model/statistics.h"

namespace slicescope::inference {

namespace {

struct Gap {
    Nanos length = 0;
    /// The launches on its two sides.
    std::pair<LaunchId, LaunchId> between;
    /// No kernel ran unseen on either side of it, and the second was ready throughout.
    bool isBare = false;
};

std::optional<Closest> closestOf(std::vector<Gap> gaps) {
    if (gaps.empty()) {
        return std::nullopt;
    }
    std::ranges::sort(gaps, {}, &Gap::length);
    // Not the very closest, where there are many: one bad timestamp would decide it.
    const std::size_t rank = gaps.size() / 200;
    const Nanos closest = gaps[rank].length;
    const std::span<const Gap> near(gaps.begin(),
                                    std::ranges::upper_bound(gaps, scaled(closest, 1.2), {}, &Gap::length));
    // Gaps pile up against a true floor. They also do where a periodic program meets its rival at the
    // same point each time, but then between the same few kernels.
    std::set<std::pair<LaunchId, LaunchId>> places;
    std::ranges::transform(near, std::inserter(places, places.end()), &Gap::between);
    const bool pileUp = near.size() >= std::max<std::size_t>(8, 4 * rank);
    if (const auto bare = std::ranges::find_if(near, &Gap::isBare); bare != near.end()) {
        return Closest{std::min(closest, bare->length), pileUp};
    }
    return Closest{closest, pileUp && places.size() >= 8};
}

Gap gapBetween(const Evidence& evidence, const Observation& before, const Observation& after) {
    const auto launchOf = [&](const Observation& observation) {
        return observation.hasKernel() ? evidence.trace.gpuProcess(observation.edge->gpuProcess)
                                             .kernels()[observation.edge->kernel]
                                             .launch
                                       : kNone;
    };
    // A recorded stay reaches a quarter of the dead time further than a kernel can.
    const Nanos quarters = 2 + (before.edge ? 1 : 0) + (after.edge ? 1 : 0);
    return {(after.time - before.time) * 4 / quarters,
            {launchOf(before), launchOf(after)},
            !before.busy && !after.wasBusy && evidence.sharing.of(after.group).demand.contains(before.time)};
}

}  // namespace

SwitchGaps findSwitchGaps(const Evidence& evidence) {
    SwitchGaps found;
    found.interrupted.resize(evidence.sharing.gpuProcesses.size());
    for (const GpuProcessId id : evidence.unmeasured) {
        found.interrupted[id].resize(evidence.trace.gpuProcess(id).kernels().size());
    }
    std::vector<Gap> gaps;
    std::vector<Gap> gapsAfterCut;
    std::optional<Observation> previous;
    Nanos rivalLastSeen = kAllTime.start;
    ObservationStream stream(evidence);
    while (const auto observation = stream.next()) {
        const std::optional<Edge>& edge = observation->edge;
        if (previous && previous->group != observation->group) {
            rivalLastSeen = previous->time;
            gaps.push_back(gapBetween(evidence, *previous, *observation));
            if (previous->busy) {
                gapsAfterCut.push_back(gaps.back());
            }
        }
        if (observation->hasKernel() && !edge->isStart) {
            found.interrupted[edge->gpuProcess][edge->kernel] =
                rivalLastSeen > evidence.trace.gpuProcess(edge->gpuProcess).kernels()[edge->kernel].start;
        }
        previous = observation;
    }
    found.closest = closestOf(std::move(gaps));
    found.closestAfterCut = closestOf(std::move(gapsAfterCut));
    return found;
}

}  // namespace slicescope::inference
