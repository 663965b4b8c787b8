#include <numeric>

#include "collector/base/error.h"
#include "collector/probe/buffer.h"
#include "collector/probe/kernel.h"
#include "collector/probe/memory_probe.h"

namespace slicescope::probe {
namespace {

/// Small enough for one block to go over it well within a slice, or the turns could not be inferred.
constexpr std::size_t kBufferBytes = kMebibyte / 4;
/// A frame then lasts several slices.
constexpr int kLaunchesPerFrame = 256;
constexpr unsigned kThreads = 256;

void checkFrame(std::span<const std::uint32_t> words, std::uint32_t first) {
    // Rewriting is linear, so what it makes of 0 and 1 tells what it makes of any word.
    std::uint32_t ofZero = 0;
    std::uint32_t ofOne = 1;
    for (int launch = 0; launch < kLaunchesPerFrame; ++launch) {
        ofZero = rewritten(ofZero);
        ofOne = rewritten(ofOne);
    }
    for (const std::uint32_t word : words) {
        if (word != ofZero + (ofOne - ofZero) * first++) {
            throw Error(std::string("the CPU did not read what the GPU wrote. ") + kCheckDriver);
        }
    }
}

}  // namespace

std::int64_t runWorkload(const Options& options, BufferKind kind, const std::function<bool()>& goesOn) {
    const Device device(options.driver, options.device);
    const MemoryCalls calls{device.driver()};
    CUfunction kernel = device.loadKernel(kMemoryKernelPtx, kMemoryKernelName);
    CUstream stream = nullptr;
    device.check(calls.createStream(&stream, CU_STREAM_NON_BLOCKING), "create a stream");
    CUdeviceptr unreadTimes = 0;
    device.check(device.driver().allocate(&unreadTimes, sizeof(LaunchTimes)), "allocate the log",
                 kFreeMemory);
    const Buffer buffer(device, calls, kind, kBufferBytes);
    device.check(buffer.status(), "allocate a buffer", kFreeMemory);

    const std::span<std::uint32_t> words = buffer.words();
    CUdeviceptr address = buffer.onDevice();
    std::uint64_t count = words.size();
    std::array<void*, 3> parameters{&address, &count, &unreadTimes};
    std::int64_t frames = 0;
    do {
        const auto first = static_cast<std::uint32_t>(frames++);
        std::iota(words.begin(), words.end(), first);
        buffer.handToGpu(stream);
        for (int launch = 0; launch < kLaunchesPerFrame; ++launch) {
            device.check(device.driver().launch(kernel, 1, 1, 1, kThreads, 1, 1, 0, stream, parameters.data(),
                                                nullptr),
                         "launch the kernel");
        }
        buffer.handToCpu(stream);
        device.check(calls.awaitStream(stream), "run the kernel");
        checkFrame(words, first);
    } while (goesOn());
    return frames * kLaunchesPerFrame;
}

}  // namespace slicescope::probe
