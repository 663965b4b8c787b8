#include "tests/doubles/frame_library.h"

#include <map>

#include "tests/doubles/operation.h"

using namespace slicescope::stand_in;

void frameInit() {
    cuInit(0);
    standInPerform(
        {.function = CUPTI_RUNTIME_TRACE_CBID_cudaMalloc_v3020, .effect = Operation::Effect::CreateContext});
}

// Hooks see the driver's function. CUPTI sees the runtime's, with the driver's within it.

void frameLaunch(int microseconds) {
    const KernelHandle kernel{
        .name = "infer_kernel", .nanoseconds = std::int64_t{1000} * microseconds, .isRuntimes = true};
    static std::map<int, KernelHandle>& kernels = *new std::map<int, KernelHandle>;
    const cuLaunchKernel_params parameters{
        reinterpret_cast<CUfunction>(&kernels.try_emplace(microseconds, kernel).first->second)};
    cuLaunchKernel(parameters.f, 4, 2, 1, 128, 1, 1, 0, nullptr, nullptr, nullptr);
    standInPerform({.function = CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_ptsz_v7000,
                    .effect = Operation::Effect::Kernels,
                    .kernelName = kernel.name,
                    .nanoseconds = kernel.nanoseconds,
                    .parameters = &parameters,
                    .inDriver = CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel});
}

void frameWait() {
    cuStreamSynchronize(nullptr);
    const cuEventSynchronize_params parameters{};
    standInPerform({.function = CUPTI_RUNTIME_TRACE_CBID_cudaEventSynchronize_v3020,
                    .parameters = &parameters,
                    .inDriver = CUPTI_DRIVER_TRACE_CBID_cuEventSynchronize});
}

void frameProfile(int isOn) {
    standInPerform({.function = isOn != 0 ? CUPTI_RUNTIME_TRACE_CBID_cudaProfilerStart_v4000
                                          : CUPTI_RUNTIME_TRACE_CBID_cudaProfilerStop_v4000});
}
