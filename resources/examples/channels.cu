// Measures the energy of 32 channels of samples in each frame. They reach the GPU in one of three ways:
//   channels pieces   a copy for each channel
//   channels whole    one copy for all
//   channels mapped   no copy: the kernel reads the host's memory

#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>

constexpr int kChannels = 32;
constexpr int kSamples = 2048;
constexpr int kThreads = 256;
constexpr int kFrames = 24;
constexpr std::size_t kChannelBytes = kSamples * sizeof(float);

__global__ void measureEnergy(const float* samples, float* energies) {
    __shared__ float parts[kThreads];
    float part = 0;
    for (int index = threadIdx.x; index < kSamples; index += kThreads) {
        const float sample = samples[blockIdx.x * kSamples + index];
        part += sample * sample;
    }
    parts[threadIdx.x] = part;
    for (int half = kThreads / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) {
            parts[threadIdx.x] += parts[threadIdx.x + half];
        }
    }
    if (threadIdx.x == 0) {
        energies[blockIdx.x] = parts[0];
    }
}

void check(cudaError_t result) {
    if (result != cudaSuccess) {
        std::fprintf(stderr, "CUDA failed: %s\n", cudaGetErrorString(result));
        std::exit(1);
    }
}

struct Buffer {
    float* host = nullptr;
    float* device = nullptr;
};

// Not inlined, so that the trace names it as the buffers' maker.
__attribute__((noinline)) Buffer makeBuffer(std::size_t bytes, bool isMapped) {
    Buffer made;
    check(cudaHostAlloc(&made.host, bytes, isMapped ? cudaHostAllocMapped : cudaHostAllocDefault));
    check(isMapped ? cudaHostGetDevicePointer(&made.device, made.host, 0) : cudaMalloc(&made.device, bytes));
    return made;
}

void upload(const Buffer& samples, int copies, cudaStream_t stream) {
    const int step = kChannels * kSamples / copies;
    for (int first = 0; first < kChannels * kSamples; first += step) {
        check(cudaMemcpyAsync(samples.device + first, samples.host + first, step * sizeof(float),
                              cudaMemcpyHostToDevice, stream));
    }
}

int main(int count, char** arguments) {
    const std::string way = count == 2 ? arguments[1] : "";
    if (way != "pieces" && way != "whole" && way != "mapped") {
        std::fprintf(stderr, "usage: channels pieces|whole|mapped\n");
        return 2;
    }
    const bool isMapped = way == "mapped";
    const Buffer samples = makeBuffer(kChannels * kChannelBytes, isMapped);
    const Buffer energies = makeBuffer(kChannels * sizeof(float), isMapped);
    std::fill_n(samples.host, kChannels * kSamples, 2.0F);
    cudaStream_t stream = nullptr;
    check(cudaStreamCreate(&stream));

    const auto runFrame = [&] {
        if (!isMapped) {
            upload(samples, way == "pieces" ? kChannels : 1, stream);
        }
        measureEnergy<<<kChannels, kThreads, 0, stream>>>(samples.device, energies.device);
        if (!isMapped) {
            check(cudaMemcpyAsync(energies.host, energies.device, kChannels * sizeof(float),
                                  cudaMemcpyDeviceToHost, stream));
        }
        check(cudaStreamSynchronize(stream));
    };
    // The first frame loads the kernel, and the first range starts NVTX.
    nvtxRangePushA("warm-up");
    runFrame();
    runFrame();
    nvtxRangePop();
    for (int frame = 0; frame < kFrames; ++frame) {
        nvtxRangePushA("frame");
        runFrame();
        nvtxRangePop();
    }
    if (std::count(energies.host, energies.host + kChannels, 4.0F * kSamples) != kChannels) {
        std::fprintf(stderr, "the kernel's sums are wrong\n");
        return 1;
    }
}
