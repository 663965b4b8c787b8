#include "analysis/features/what_if/model/copy_speeds.h"

#include <fmt/format.h>

#include <map>

#include "analysis/model/statistics.h"

namespace slicescope::what_if {

double duplexSlowdownOf(const GpuProcess& gpuProcess, const Gpu& gpu, Span range) {
    constexpr std::size_t kLeastSamples = 5;
    // Hosts differ, and this lies between none and what an H100 showed.
    constexpr double kUsualSlowdown = 1.3;
    std::array<SpanSet, 2> busy;
    std::vector<const Transfer*> copies;
    for (const Transfer& copy : startingIn(gpuProcess.transfers(), range)) {
        if (const Engine engine = engineOf(gpu, copy.kind); engine != Engine::Any) {
            busy.at(static_cast<std::size_t>(engine)).append(spanOf(copy));
            copies.push_back(&copy);
        }
    }
    const auto overlapOf = [&](const Transfer& copy) {
        return busy.at(engineOf(gpu, copy.kind) == Engine::Upload ? 1 : 0).coverage(spanOf(copy));
    };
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
    return factors.size() >= kLeastSamples ? std::clamp(quantile(factors, 0.5), 1.0, 2.0) : kUsualSlowdown;
}

PinnedSpeed pinnedSpeedOf(const Trace& trace, GpuProcessId id) {
    // A smaller copy takes mostly the time to start it.
    constexpr std::int64_t kLeastBytes = 1 << 20;
    const Gpu& gpu = trace.catalog().gpus()[trace.gpuOf(id)];
    if (gpu.integrated.value_or(false)) {
        return {PinnedSpeed::From::SharedMemory};
    }
    std::vector<double> speeds;
    for (const Transfer& copy : trace.gpuProcess(id).transfers()) {
        const bool isPinned = (isUpload(copy.kind) && copy.from == MemoryKind::Pinned) ||
                              (isDownload(copy.kind) && copy.to == MemoryKind::Pinned);
        if (isPinned && copy.bytes >= kLeastBytes && copy.end > copy.start) {
            speeds.push_back(fractionOf(copy.bytes, copy.end - copy.start));
        }
    }
    if (!speeds.empty()) {
        return {PinnedSpeed::From::OwnCopies, quantile(speeds, 0.5), quantile(speeds, 0.1),
                quantile(speeds, 0.9)};
    }
    // Pinned copies have reached 62 to 88% of what a link carries.
    if (const auto link = trace.catalog().fact(facts::kLinkSpeed); link > 0) {
        const double raw = static_cast<double>(*link) / 1e9;
        return {PinnedSpeed::From::Link, 0.78 * raw, 0.6 * raw, 0.88 * raw};
    }
    // Sixteen lanes of the generation that came with the GPU. Its host may have half of that.
    const double usual = gpu.computeMajor >= 9 ? 48 : gpu.computeMajor == 8 ? 24 : 12;
    return {PinnedSpeed::From::Table, usual, usual / 2, 1.15 * usual};
}

std::string PinnedSpeed::describe() const {
    if (from == From::SharedMemory) {
        return "This GPU shares the host's memory, so the estimate is for mapped buffers and no copies at "
               "all.";
    }
    return fmt::format("The estimate takes pinned copies to run at {:.0f} GB/s, as {}.", usual,
                       from == From::OwnCopies ? "this program's own do"
                       : from == From::Link    ? "is usual for this machine's PCIe link"
                                               : "is usual for such a GPU on 16 PCIe lanes");
}

}  // namespace slicescope::what_if
