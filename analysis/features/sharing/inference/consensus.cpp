#include "analysis/features/sharing/inference/consensus.h"

#include "analysis/model/statistics.h"

namespace slicescope::inference {

bool Bounds::meets(Bounds other, double slack) const {
    return least <= scaled(other.most, 1 + slack) && other.least <= scaled(most, 1 + slack);
}

Consensus findConsensus(std::span<const Bounds> observations) {
    // At the median of all ends, as many observations lie wholly above as wholly below.
    std::vector<Nanos> ends;
    ends.reserve(2 * observations.size());
    for (const Bounds& bounds : observations) {
        ends.push_back(bounds.least);
        ends.push_back(bounds.most);
    }
    std::ranges::sort(ends);
    const auto middle = std::ssize(observations);
    const Nanos best = ends[middle - 1] + (ends[middle] - ends[middle - 1]) / 2;
    // Those that disagree fall on either side like tosses of a coin, which gives the ranks to allow.
    const auto dissenting = std::ranges::count_if(
        observations, [&](Bounds bounds) { return bounds.least > best || bounds.most < best; });
    const auto allowance = std::min<std::ptrdiff_t>(middle - 1, 1 + std::lround(std::sqrt(dissenting)));
    return {best, {ends[middle - 1 - allowance], ends[middle + allowance]}};
}

}  // namespace slicescope::inference
