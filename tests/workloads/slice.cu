// Keeps the GPU busy with kernels that watch its clock, and prints what they saw of time slicing.
//   slice [--kernel-us 20000] [--burst 4] [--pause-us 0] [--duration-ms 2000]
// A burst is that many kernels back to back, then a sync and a pause. A kernel's length counts only
// its time on the GPU.

#include <algorithm>
#include <chrono>
#include <thread>

#include "tests/workloads/workload.cuh"

using namespace slicescope::workload;

/// A longer jump of the clock means that the kernel was switched out.
constexpr long long kLongestTick = 15'000;
constexpr int kMaxSamples = 1 << 16;

struct Log {
    /// The last reading of the clock, and the end of the last absence; 0 at the start of a burst.
    long long seenAt;
    long long returnedAt;
    long long onGpu;
    int samples;
    /// From one absence to the next, and how long that next one was.
    long long running[kMaxSamples];
    long long away[kMaxSamples];
};

__global__ void watchClock(Log* log, long long nanoseconds, bool startsBurst) {
    long long seenAt = startsBurst ? gpuClock() : log->seenAt;
    long long returnedAt = startsBurst ? 0 : log->returnedAt;
    int samples = log->samples;
    long long onGpu = 0;
    // The step from the previous kernel's last reading can be an absence, but is not this kernel's time.
    for (bool isFirst = true; onGpu < nanoseconds; isFirst = false) {
        const long long now = gpuClock();
        if (now - seenAt > kLongestTick) {
            if (returnedAt != 0 && samples < kMaxSamples) {
                log->running[samples] = seenAt - returnedAt;
                log->away[samples++] = now - seenAt;
            }
            returnedAt = now;
        } else if (!isFirst) {
            onGpu += now - seenAt;
        }
        seenAt = now;
    }
    log->seenAt = seenAt;
    log->returnedAt = returnedAt;
    log->samples = samples;
    log->onGpu += onGpu;
}

static long long median(long long* values, int count) {
    std::nth_element(values, values + count / 2, values + count);
    return values[count / 2];
}

int main(int /*count*/, char** arguments) {
    using Clock = std::chrono::steady_clock;
    const long long kernelNanoseconds = option(arguments, "--kernel-us", 20'000) * 1000;
    const long long burst = option(arguments, "--burst", 4);
    const std::chrono::microseconds pause(option(arguments, "--pause-us", 0));
    const std::chrono::milliseconds duration(option(arguments, "--duration-ms", 2000));

    Log* deviceLog = nullptr;
    check(cudaMalloc(&deviceLog, sizeof(Log)));
    check(cudaMemset(deviceLog, 0, sizeof(Log)));
    long long kernels = 0;
    for (const auto end = Clock::now() + duration; Clock::now() < end; std::this_thread::sleep_for(pause)) {
        const NvtxRange range("burst");
        for (long long index = 0; index < burst; ++index, ++kernels) {
            watchClock<<<1, 1>>>(deviceLog, kernelNanoseconds, index == 0);
        }
        check(cudaDeviceSynchronize());
    }

    static Log log;
    check(cudaMemcpy(&log, deviceLog, sizeof log, cudaMemcpyDeviceToHost));
    tell("kernels", kernels);
    tell("on_gpu_ns", log.onGpu);
    tell("samples", log.samples);
    if (log.samples > 0) {
        tell("running_ns", median(log.running, log.samples));
        tell("away_ns", median(log.away, log.samples));
    }
}
