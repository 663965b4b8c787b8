#include "analysis/features/kernels/footprint.h"

#include <algorithm>

#include "analysis/model/statistics.h"

namespace slicescope {
namespace {

constexpr std::int64_t kWarp = 32;
constexpr std::int64_t kNoLimit = std::numeric_limits<int>::max();

std::int64_t roundUp(std::int64_t value, std::int64_t unit) { return (value + unit - 1) / unit * unit; }

/// 0 for a shape that no GPU accepts.
std::int64_t volumeOf(const std::array<std::int32_t, 3>& shape) {
    constexpr int kMostInYOrZ = 65535;
    const bool valid = std::ranges::min(shape) > 0 && std::max(shape[1], shape[2]) <= kMostInYOrZ;
    return valid ? std::int64_t{shape[0]} * shape[1] * shape[2] : 0;
}

/// Registers are handed to warps in units of 256, from a file that is split between the SM's schedulers.
std::int64_t limitByRegisters(const Launch& launch, const Gpu& gpu, std::int64_t warps) {
    if (launch.registersPerThread <= 0 || gpu.registersPerSm <= 0) {
        return kNoLimit;
    }
    const std::int64_t schedulers = gpu.computeMajor == 6 && gpu.computeMinor == 0 ? 2 : 4;
    return gpu.registersPerSm / schedulers / roundUp(launch.registersPerThread * kWarp, 256) * schedulers /
           warps;
}

/// From Ampere on, the system keeps 1 KiB of each block's shared memory.
std::int64_t limitBySharedMemory(const Launch& launch, const Gpu& gpu) {
    const bool reserves = gpu.computeMajor >= 8;
    const std::int64_t bytes =
        roundUp(std::int64_t{launch.staticSharedBytes} + launch.dynamicSharedBytes + (reserves ? 1024 : 0),
                reserves ? 128 : 256);
    return bytes <= 0 || gpu.sharedBytesPerSm <= 0 ? kNoLimit : gpu.sharedBytesPerSm / bytes;
}

}  // namespace

Footprint footprintOf(const Launch& launch, const Gpu& gpu) {
    constexpr std::int64_t kMostThreads = 1024;
    const std::int64_t blocks = volumeOf(launch.grid);
    const std::int64_t threads = volumeOf(launch.block);
    if (blocks == 0 || threads == 0 || threads > kMostThreads || gpu.smCount <= 0 || gpu.maxWarpsPerSm <= 0) {
        return {};
    }
    const std::int64_t warps = roundUp(threads, kWarp) / kWarp;
    using Limit = std::pair<std::int64_t, std::string_view>;
    const auto [limit, limitedBy] =
        std::ranges::min({Limit{gpu.maxWarpsPerSm / warps, "warps"},
                          Limit{gpu.maxBlocksPerSm > 0 ? gpu.maxBlocksPerSm : kNoLimit, "blocks"},
                          Limit{limitByRegisters(launch, gpu, warps), "registers"},
                          Limit{limitBySharedMemory(launch, gpu), "shared memory"}},
                         {}, &Limit::first);
    // The kernel ran, so one block fitted, whatever the recorded limits say.
    const std::int64_t perSm = std::max<std::int64_t>(1, limit);
    return {true,
            blocks,
            static_cast<int>(perSm),
            limitedBy,
            fractionOf(perSm * warps, gpu.maxWarpsPerSm),
            static_cast<int>(std::min<std::int64_t>(blocks, gpu.smCount)),
            std::min<double>(fractionOf(blocks, perSm), gpu.smCount),
            fractionOf(blocks, perSm * gpu.smCount)};
}

}  // namespace slicescope
