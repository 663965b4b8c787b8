// The part of the stand-in libcuda that runs the probe's kernel, on a round robin.
//   STAND_IN_SEAT_FOLDER   where each context claims a seat, as a link to its pid
//   STAND_IN_SEATS, STAND_IN_RUNNING_US, STAND_IN_TICK_US, STAND_IN_PREEMPTION
//   STAND_IN_FAULT         no_device, no_compiler, or for the second seat: exclusive, lost, die, hang

#include <cuda.h>
#include <unistd.h>

#include <csignal>
#include <deque>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "tests/doubles/operation.h"
#include "tests/doubles/round_robin.h"
#include "tests/doubles/settings.h"

using namespace slicescope;
using namespace slicescope::stand_in;

namespace {

int seat = 0;
bool hasLaunched = false;
std::string ptx;

Nanos now() { return static_cast<Nanos>(gpuTime()); }

RoundRobin chosenGpu() {
    return {.running = setting("STAND_IN_RUNNING_US", 2000) * Nanos{1000},
            .seats = setting("STAND_IN_SEATS", 2),
            .tick = setting("STAND_IN_TICK_US", 1) * Nanos{1000},
            .preemptsBlocks = setting("STAND_IN_PREEMPTION", 1) != 0};
}

probe::KernelArguments argumentsOf(void** parameters) {
    const auto word = [&](int index) { return *static_cast<std::uint64_t*>(parameters[index]); };
    const auto time = [&](int index) { return *static_cast<Nanos*>(parameters[index]); };
    return {word(0), word(1), word(2), word(3), word(4), word(5), time(6), word(7), time(8), time(9)};
}

}  // namespace

CUresult cuGetErrorString(CUresult /*error*/, const char** pStr) {
    *pStr = "stand-in failure";
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
    *count = hasFault("no_device") ? 0 : 1;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* pctx, CUdevice /*dev*/) {
    const char* const folder = std::getenv("STAND_IN_SEAT_FOLDER");
    while (folder != nullptr && symlink(std::to_string(getpid()).c_str(),
                                        (folder + ("/seat" + std::to_string(seat))).c_str()) != 0) {
        if (errno != EEXIST) {
            return CUDA_ERROR_OPERATING_SYSTEM;
        }
        ++seat;
    }
    *pctx = contextOf(0);
    return seat > 0 && hasFault("exclusive") ? CUDA_ERROR_DEVICE_UNAVAILABLE : CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
    ptx = static_cast<const char*>(image);
    *module = reinterpret_cast<CUmodule>(&ptx);
    return hasFault("no_compiler") ? CUDA_ERROR_JIT_COMPILER_NOT_FOUND : CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction* hfunc, CUmodule hmod, const char* name) {
    *hfunc = reinterpret_cast<CUfunction>(hmod);
    if (!standInIsProbe(*hfunc)) {
        return CUDA_SUCCESS;  // any other module is its own only kernel
    }
    const bool exists = ptx.find(std::string(".entry ") + name + "(") != std::string::npos;
    return exists ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult cuFuncGetAttribute(int* pi, CUfunction_attribute attrib, CUfunction hfunc) {
    if (!standInIsProbe(hfunc) && reinterpret_cast<const KernelHandle*>(hfunc)->isKernel) {
        return CUDA_ERROR_INVALID_HANDLE;
    }
    *pi = 24;
    return attrib == CU_FUNC_ATTRIBUTE_NUM_REGS ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemcpyHtoD(CUdeviceptr dstDevice, const void* srcHost, std::size_t ByteCount) {
    std::copy_n(static_cast<const std::byte*>(srcHost), ByteCount, reinterpret_cast<std::byte*>(dstDevice));
    return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoH(void* dstHost, CUdeviceptr srcDevice, std::size_t ByteCount) {
    std::copy_n(reinterpret_cast<const std::byte*>(srcDevice), ByteCount, static_cast<std::byte*>(dstHost));
    return CUDA_SUCCESS;
}

bool slicescope::stand_in::standInIsProbe(CUfunction function) {
    return function == reinterpret_cast<CUfunction>(&ptx);
}

bool slicescope::stand_in::standInRunsProbe() { return hasLaunched; }

CUresult slicescope::stand_in::standInRunProbe(unsigned blocks, void** parameters) {
    Nanos& busyUntil = *standInBusyUntil();
    constexpr int kBlocksPerWave = kSmCount * 32;
    constexpr Nanos kWatchdog = 2'000'000'000;
    const RoundRobin gpu = chosenGpu();
    const probe::KernelArguments arguments = argumentsOf(parameters);
    // Processes that run at the same time get half of the SMs each.
    const int sms = gpu.seats == 1 ? kSmCount / 2 : kSmCount;
    std::fill_n(reinterpret_cast<std::uint8_t*>(arguments.ranOnSm) + seat * sms % kSmCount,
                std::min(sms, static_cast<int>(blocks)), 1);
    // The queue never runs dry, so that a busy test machine cannot change what the probe sees.
    const Nanos start = std::exchange(hasLaunched, true) ? busyUntil : now();
    busyUntil = playProbe(gpu, seat, start, (static_cast<int>(blocks) + kBlocksPerWave - 1) / kBlocksPerWave,
                          arguments,
                          {*reinterpret_cast<probe::Watch*>(arguments.watch),
                           *reinterpret_cast<probe::LaunchTimes*>(arguments.launchTimes),
                           reinterpret_cast<probe::Jump*>(arguments.jumps)});
    return busyUntil - start < kWatchdog ? CUDA_SUCCESS : CUDA_ERROR_LAUNCH_TIMEOUT;
}

CUresult slicescope::stand_in::standInAwait(std::int64_t time) {
    if (seat > 0 && hasFault("die")) {
        raise(SIGKILL);
    }
    while (seat > 0 && hasFault("hang")) {
        pause();
    }
    std::this_thread::sleep_for(std::chrono::nanoseconds(time - now()));
    return seat > 0 && hasFault("lost") ? CUDA_ERROR_LAUNCH_FAILED : CUDA_SUCCESS;
}
