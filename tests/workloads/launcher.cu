// Two threads launch kernels and graphs, and capture new graphs, until the standard input ends. Each
// checks the GPU's count after every round, so a lost or repeated launch ends the program.
//   launcher [--threads 2] [--graphs 1] [--capture-ms 0] [--resident 0] [--events 0] [--profile-rounds 0]
// --graphs 0 launches its graphs only in a last round. --resident 1 keeps one kernel running throughout.
// --events makes and destroys so many events in each round, which are calls that are not recorded.
// --profile-rounds calls cudaProfilerStart and Stop, twice, around so many rounds, and then exits.

#include <cuda_profiler_api.h>

#include <algorithm>
#include <thread>

#include "tests/workloads/workload.cuh"

using namespace slicescope::workload;

__global__ void add(unsigned long long* total, unsigned amount) { atomicAdd(total, amount); }

__global__ void reside(const volatile int* released) {
    while (*released == 0) {
        __nanosleep(100'000);
    }
}

namespace {

constexpr int kRecaptureEvery = 3;
constexpr unsigned kGraphKernels = 5;
constexpr unsigned kPlainKernels = 20;

class Launcher {
public:
    Launcher(cudaStreamCaptureMode mode, std::chrono::milliseconds captureTime, long long events)
        : mode_(mode), captureTime_(captureTime), events_(events) {
        check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
        check(cudaMalloc(&total_, sizeof *total_));
        check(cudaMallocHost(&seen_, sizeof *seen_));
        check(cudaMemsetAsync(total_, 0, sizeof *total_, stream_));
        lasting_ = capture();
        renewed_ = capture();
    }

    void runRound(bool withGraphs) {
        for (unsigned index = 0; index < kPlainKernels; ++index) {
            add<<<1, 1, 0, stream_>>>(total_, 1);
        }
        expected_ += kPlainKernels;
        if (withGraphs) {
            launchGraphs();
        }
        for (long long index = 0; index < events_; ++index) {
            cudaEvent_t event = nullptr;
            check(cudaEventCreate(&event));
            check(cudaEventDestroy(event));
        }
        check(cudaMemcpyAsync(seen_, total_, sizeof *seen_, cudaMemcpyDeviceToHost, stream_));
        check(cudaStreamSynchronize(stream_));

        if (*seen_ != expected_) {
            std::fprintf(stderr, "the GPU counted %llu, not %llu\n", *seen_, expected_);
            std::exit(1);
        }
    }

    void runUntilInputEnds(bool withGraphs) {
        while (!inputHasEnded()) {
            const long long start = now();
            runRound(withGraphs);
            worst_ = std::max(worst_, now() - start);
        }
        runRound(true);
    }

    long long worstRound() const { return worst_; }

private:
    void launchGraphs() {
        check(cudaGraphLaunch(lasting_, stream_));
        check(cudaGraphLaunch(renewed_, stream_));
        expected_ += 2 * kGraphKernels * 1000;
        if (++rounds_ % kRecaptureEvery == 0) {
            check(cudaGraphExecDestroy(renewed_));
            renewed_ = capture();
        }
    }

    cudaGraphExec_t capture() {
        cudaGraph_t graph = nullptr;
        check(cudaStreamBeginCapture(stream_, mode_));
        for (unsigned node = 0; node < kGraphKernels; ++node) {
            add<<<1, 1, 0, stream_>>>(total_, 1000);
        }
        std::this_thread::sleep_for(captureTime_);
        check(cudaStreamEndCapture(stream_, &graph));
        cudaGraphExec_t executable = nullptr;
        check(cudaGraphInstantiateWithFlags(&executable, graph, 0));
        check(cudaGraphDestroy(graph));
        return executable;
    }

    cudaStreamCaptureMode mode_;
    std::chrono::milliseconds captureTime_;
    long long events_;
    cudaStream_t stream_ = nullptr;
    unsigned long long* total_ = nullptr;
    unsigned long long* seen_ = nullptr;
    unsigned long long expected_ = 0;
    cudaGraphExec_t lasting_ = nullptr;
    cudaGraphExec_t renewed_ = nullptr;
    long long rounds_ = 0;
    long long worst_ = 0;
};

void profileSome(Launcher& launcher, long long rounds, bool withGraphs) {
    for (int stretch = 0; stretch < 5; ++stretch) {
        if (stretch > 0) {
            check(stretch % 2 == 1 ? cudaProfilerStart() : cudaProfilerStop());
        }
        for (long long round = 0; round < rounds; ++round) {
            launcher.runRound(withGraphs);
        }
    }
    tell("profiled_kernels", 2 * rounds * (kPlainKernels + (withGraphs ? 2 * kGraphKernels : 0)));
}

/// Returns the flag that ends it.
int* startResident(bool wanted) {
    int* released = nullptr;
    check(cudaMallocHost(&released, sizeof *released));
    *released = wanted ? 0 : 1;
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    reside<<<1, 1, 0, stream>>>(released);
    return released;
}

}  // namespace

int main(int /*count*/, char** arguments) {
    const bool isAlone = option(arguments, "--threads", 2) == 1;
    const bool withGraphs = option(arguments, "--graphs", 1) != 0;
    // A global capture, as PyTorch makes, is spoilt by a synchronisation on any other thread.
    const cudaStreamCaptureMode mode =
        isAlone ? cudaStreamCaptureModeGlobal : cudaStreamCaptureModeThreadLocal;
    const long long events = option(arguments, "--events", 0);
    Launcher first(mode, std::chrono::milliseconds(option(arguments, "--capture-ms", 0)), events);
    if (const long long rounds = option(arguments, "--profile-rounds", 0)) {
        profileSome(first, rounds, withGraphs);
        return 0;
    }
    Launcher second(mode, {}, events);
    // Loading a kernel waits for those that run.
    first.runRound(false);
    int* const released = startResident(option(arguments, "--resident", 0) != 0);
    tell("ready", 1);
    std::thread other([&] {
        if (!isAlone) {
            second.runUntilInputEnds(withGraphs);
        }
    });
    first.runUntilInputEnds(withGraphs);
    other.join();
    *released = 1;
    check(cudaDeviceSynchronize());
    tell("worst_ns", std::max(first.worstRound(), second.worstRound()));
}
