#pragma once

#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>
#include <poll.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace slicescope::workload {

inline void check(cudaError_t result) {
    if (result != cudaSuccess) {
        std::fprintf(stderr, "CUDA failed: %s\n", cudaGetErrorString(result));
        std::exit(1);
    }
}

/// The number after `name` on the command line.
inline long long option(char** arguments, const char* name, long long fallback) {
    for (; *arguments != nullptr; ++arguments) {
        if (std::strcmp(*arguments, name) == 0 && arguments[1] != nullptr) {
            return std::atoll(arguments[1]);
        }
    }
    return fallback;
}

/// Prints a line "PID KEY VALUE", so that several workloads can share one output.
inline void tell(const char* key, long long value) {
    std::printf("%d %s %lld\n", getpid(), key, value);
    std::fflush(stdout);
}

inline long long now() { return std::chrono::steady_clock::now().time_since_epoch().count(); }

__device__ inline long long gpuClock() {
    long long time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
}

/// How a test tells a workload to go on, with no signal to disturb it.
inline bool inputHasEnded() {
    pollfd input{STDIN_FILENO, POLLIN, 0};
    return poll(&input, 1, 0) > 0;
}

class NvtxRange {
public:
    explicit NvtxRange(const char* name) { nvtxRangePushA(name); }
    NvtxRange(const NvtxRange&) = delete;
    NvtxRange& operator=(const NvtxRange&) = delete;
    ~NvtxRange() { nvtxRangePop(); }
};

}  // namespace slicescope::workload
