#include <map>

#include "analysis/features/stalls/savings/copy_speeds.h"
#include "analysis/model/statistics.h"

namespace slicescope::stalls {

Duplex::Duplex(const GpuProcess& gpuProcess, const Gpu& gpu, Span range) : gpu_(gpu) {
    constexpr std::size_t kLeastSamples = 5;
    std::vector<const Transfer*> copies;
    for (const Transfer& copy : startingIn(gpuProcess.transfers(), range)) {
        if (const Engine engine = engineOf(gpu, copy.kind); engine != Engine::Any) {
            busy_.at(static_cast<std::size_t>(engine)).append(spanOf(copy));
            copies.push_back(&copy);
        }
    }
    std::map<std::pair<TransferKind, std::int64_t>, std::vector<Nanos>> alone;
    for (const Transfer* copy : copies) {
        if (overlapOf(*copy) == 0) {
            alone[{copy->kind, copy->bytes}].push_back(spanOf(*copy).length());
        }
    }
    for (auto& [shape, times] : alone) {
        times = {quantile(times, 0.5)};
    }
    std::vector<double> factors;
    for (const Transfer* copy : copies) {
        const Nanos overlap = overlapOf(*copy);
        const auto usual = alone.find({copy->kind, copy->bytes});
        if (usual != alone.end() && 2 * overlap > spanOf(*copy).length()) {
            const Nanos doneMeanwhile = usual->second.front() - (spanOf(*copy).length() - overlap);
            factors.push_back(fractionOf(overlap, std::max<Nanos>(1, doneMeanwhile)));
        }
    }
    if (factors.size() >= kLeastSamples) {
        slowdown_ = std::clamp(quantile(factors, 0.5), 1.0, 2.0);
    }
}

Nanos Duplex::overlapOf(const Transfer& copy) const {
    return busy_.at(engineOf(gpu_, copy.kind) == Engine::Upload ? 1 : 0).coverage(spanOf(copy));
}

Nanos Duplex::aloneTimeOf(const Transfer& copy) const {
    return spanOf(copy).length() - scaled(overlapOf(copy), 1 - 1 / slowdown_);
}

}  // namespace slicescope::stalls
