#include "analysis/features/kernels/footprint.h"

#include <cuda_occupancy.h>
#include <gtest/gtest.h>

#include <random>

namespace slicescope {
namespace {
namespace THIS_FILE {

const Gpu kNano{"", "Nano", true, 5, 3, 1, 64, 32, 65536, 65536};
const Gpu kXavier{"", "Xavier", true, 7, 2, 8, 64, 32, 65536, 98304};
const Gpu kOrin{"", "Orin", true, 8, 7, 16, 48, 16, 65536, 167936};
const Gpu kH100{"", "H100", false, 9, 0, 132, 64, 32, 65536, 233472};

int nvidiasAnswer(const Launch& launch, const Gpu& gpu) {
    cudaOccDeviceProp device;
    device.computeMajor = gpu.computeMajor;
    device.computeMinor = gpu.computeMinor;
    device.maxThreadsPerBlock = 1024;
    device.maxThreadsPerMultiprocessor = 32 * gpu.maxWarpsPerSm;
    device.regsPerBlock = device.regsPerMultiprocessor = gpu.registersPerSm;
    device.warpSize = 32;
    device.sharedMemPerBlock = device.sharedMemPerBlockOptin = 49152;
    device.sharedMemPerMultiprocessor = gpu.sharedBytesPerSm;
    device.numSms = gpu.smCount;
    device.reservedSharedMemPerBlock = gpu.computeMajor >= 8 ? 1024 : 0;
    cudaOccFuncAttributes function;
    function.maxThreadsPerBlock = 1024;
    function.numRegs = launch.registersPerThread;
    function.sharedSizeBytes = launch.staticSharedBytes;
    const cudaOccDeviceState state;
    cudaOccResult result{};
    EXPECT_EQ(cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &function, &state, launch.block[0],
                                                      launch.dynamicSharedBytes),
              CUDA_OCC_SUCCESS);
    return result.activeBlocksPerMultiprocessor;
}

TEST(Footprint, AgreesWithNvidiasOccupancyCalculator) {
    std::mt19937 random(5);
    const auto upTo = [&](int most) { return static_cast<int>(random() % (most + 1)); };
    for (const Gpu& gpu : {kNano, kXavier, kOrin, kH100}) {
        for (int round = 0; round < 500; ++round) {
            const Launch launch{0,
                                0,
                                {100, 1, 1},
                                {1 + upTo(round % 2 == 0 ? 1023 : 127), 1, 1},
                                8 + upTo(56),
                                upTo(1) * upTo(8000),
                                upTo(1) * upTo(30'000)};
            ASSERT_EQ(footprintOf(launch, gpu).blocksPerSm, nvidiasAnswer(launch, gpu))
                << gpu.name << ' ' << round;
        }
    }
}

TEST(Footprint, CountsSmsAndWaves) {
    const Footprint fit = footprintOf({0, 0, {4, 2, 1}, {256, 1, 1}, 64}, kOrin);
    EXPECT_EQ(fit.limitedBy, "registers");
    EXPECT_DOUBLE_EQ(fit.occupancy, 32.0 / 48);
    EXPECT_EQ(fit.smsReached, 8);
    EXPECT_DOUBLE_EQ(fit.smsFilled, 2);
    EXPECT_DOUBLE_EQ(fit.waves, 0.125);
}

TEST(Footprint, IsUnknownWithoutAShapeOrLimits) {
    EXPECT_FALSE(footprintOf({}, kOrin).known);
    EXPECT_FALSE(footprintOf({0, 0, {1, 1, 1}, {32, 1, 1}}, Gpu{}).known);
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
