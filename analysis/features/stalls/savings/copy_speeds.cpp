#include "analysis/features/stalls/savings/copy_speeds.h"

#include <map>

#include "analysis/model/statistics.h"

namespace slicescope::stalls {
namespace {

/// What sixteen lanes carry of the PCIe generation that came with the GPU: 5 from Hopper, 4 from Ampere,
/// else 3.
double usualSpeedOf(const Gpu& gpu) { return gpu.computeMajor >= 9 ? 48 : gpu.computeMajor == 8 ? 24 : 12; }

}  // namespace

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

PinnedSpeed::PinnedSpeed(const GpuProcess& gpuProcess, const Gpu& gpu) {
    // A smaller copy takes mostly the time to start it.
    constexpr std::int64_t kLeastBytes = 1 << 20;
    std::vector<double> speeds;
    for (const Transfer& copy : gpuProcess.transfers()) {
        const bool isPinned = (isUpload(copy.kind) && copy.from == MemoryKind::Pinned) ||
                              (isDownload(copy.kind) && copy.to == MemoryKind::Pinned);
        if (isPinned && copy.bytes >= kLeastBytes && copy.end > copy.start) {
            speeds.push_back(fractionOf(copy.bytes, copy.end - copy.start));
        }
    }
    isMeasured_ = !speeds.empty();
    speed_ = isMeasured_ ? quantile(speeds, 0.5) : gpu.integrated.value_or(false) ? 0 : usualSpeedOf(gpu);
}

Nanos PinnedSpeed::timeOf(const Transfer& copy) const {
    constexpr double kToStart = 2000;
    const auto took = static_cast<double>(copy.end - copy.start);
    return static_cast<Nanos>(
        speed_ == 0 ? took : std::min(took, kToStart + static_cast<double>(copy.bytes) / speed_));
}

}  // namespace slicescope::stalls
