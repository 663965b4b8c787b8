#include "analysis/features/stalls/savings/copy_speeds.h"
#include "analysis/model/statistics.h"
#include "analysis/model/transfer_kinds.h"

namespace slicescope::stalls {
namespace {

/// What sixteen lanes carry of the PCIe generation that came with the GPU: 5 from Hopper, 4 from Ampere,
/// else 3.
double usualSpeedOf(const Gpu& gpu) { return gpu.computeMajor >= 9 ? 48 : gpu.computeMajor == 8 ? 24 : 12; }

}  // namespace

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
