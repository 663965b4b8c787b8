#include "collector/probe/watcher.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstring>

#include "collector/events/error.h"

namespace slicescope::probe {
namespace {

/// A hundredth of what a display's watchdog allows.
constexpr Nanos kLaunchLength = 20'000'000;
/// A GPU that preempts only between blocks overruns its slice by up to this much.
constexpr Nanos kShortBlockLength = 20'000;
/// No GPU holds more on an SM. CUDA 10.2 cannot be asked.
constexpr int kMostBlocksPerSm = 32;

constexpr const char* kCheckDriver = "Check that other CUDA programs run, and look for errors in dmesg.";
constexpr const char* kFreeMemory = "Stop a program that holds its memory, and try again.";

Nanos now() { return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

}  // namespace

Watcher::Watcher(int ordinal, bool forceShortBlocks, Observation& observation)
    : ordinal_(ordinal), observation_(observation) {
    findDevice();
    describeDevice();
    createContext();
    loadKernel();
    observation_.pid = getpid();
    observation_.shortBlocks =
        forceShortBlocks || attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_PREEMPTION_SUPPORTED) == 0;
    check(driver_.allocate(&log_, sizeof(KernelLog)), "allocate the log", kFreeMemory);
    check(driver_.copyToDevice(log_, &observation_.log, sizeof(KernelLog)), "clear the log", kCheckDriver);
    for (CUevent& event : launchEnded_) {
        check(driver_.createEvent(&event, CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING),
              "create an event", kCheckDriver);
    }
    shapeLaunches();
}

void Watcher::watch(Nanos duration) {
    const Nanos end = now() + duration;
    std::size_t& launched = observation_.launchCount;
    for (std::size_t ended = 0; ended == 0 || ended < launched; ++ended) {
        while (launched < std::min(ended + kLaunchesInFlight, KernelLog::kMostLaunches) && now() < end) {
            launch(launched++);
        }
        check(driver_.awaitEvent(launchEnded_[ended % kLaunchesInFlight]), "run the kernel", kCheckDriver);
    }
    check(driver_.copyToHost(&observation_.log, log_, sizeof(KernelLog)), "read the log", kCheckDriver);
}

void Watcher::check(CUresult result, const char* action, const char* remedy) const {
    if (result != CUDA_SUCCESS) {
        throw Error(std::string("cannot ") + action + " on GPU " + std::to_string(ordinal_) + ": " +
                    driver_.explain(result) + ". " + remedy);
    }
}

int Watcher::attribute(CUdevice_attribute which) const {
    int value = 0;
    return driver_.getAttribute(&value, which, device_) == CUDA_SUCCESS ? value : 0;
}

void Watcher::findDevice() {
    int count = 0;
    CUresult result = driver_.init(0);
    if (result == CUDA_SUCCESS) {
        result = driver_.countDevices(&count);
    }
    if (result != CUDA_SUCCESS && result != CUDA_ERROR_NO_DEVICE) {
        throw Error("cannot start the CUDA driver: " + driver_.explain(result) + ". " + kCheckDriver);
    }
    if (count == 0) {
        throw Error(
            "there is no GPU to probe: the CUDA driver sees none. Check CUDA_VISIBLE_DEVICES, and that you "
            "may open the GPU's device nodes.");
    }
    if (ordinal_ < 0 || ordinal_ >= count) {
        throw Error("there is no GPU " + std::to_string(ordinal_) + ": the CUDA driver sees " +
                    std::to_string(count) + ". Give --device 0" +
                    (count > 1 ? " to " + std::to_string(count - 1) : "") + ".");
    }
    check(driver_.getDevice(&device_, ordinal_), "get a handle", kCheckDriver);
}

void Watcher::describeDevice() {
    constexpr int kWarpSize = 32;
    DeviceDescription& device = observation_.device;
    device = {
        .integrated = attribute(CU_DEVICE_ATTRIBUTE_INTEGRATED) != 0,
        .computeMajor = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
        .computeMinor = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
        .smCount = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
        .maxWarpsPerSm = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR) / kWarpSize,
        .maxBlocksPerSm = attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR),
        .registersPerSm = attribute(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR),
        .sharedBytesPerSm = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
        .copyEngines = attribute(CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT),
    };
    driver_.getName(device.name.data(), static_cast<int>(device.name.size()) - 1, device_);
    driver_.getVersion(&device.driverVersion);
    if (std::size_t bytes = 0; driver_.getMemory(&bytes, device_) == CUDA_SUCCESS) {
        device.memoryBytes = static_cast<std::int64_t>(bytes);
    }
    if (CUuuid uuid{}; driver_.getUuid(&uuid, device_) == CUDA_SUCCESS) {
        std::memcpy(device.uuid.data(), uuid.bytes, device.uuid.size());
    }
}

void Watcher::createContext() {
    CUcontext context = nullptr;
    const CUresult result = driver_.retainContext(&context, device_);
    // Asked only after a failure, since MPS admits many processes to an exclusive GPU.
    if (const int mode = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_MODE);
        result != CUDA_SUCCESS && mode != CU_COMPUTEMODE_DEFAULT) {
        throw Error("GPU " + std::to_string(ordinal_) +
                    " does not admit two processes: its compute mode is " +
                    (mode == CU_COMPUTEMODE_PROHIBITED ? "prohibited" : "exclusive") +
                    ". Choose another with --device, or have the mode set with nvidia-smi -c DEFAULT.");
    }
    check(result, "create a context", result == CUDA_ERROR_OUT_OF_MEMORY ? kFreeMemory : kCheckDriver);
    check(driver_.setContext(context), "use the context", kCheckDriver);
}

void Watcher::loadKernel() {
    constexpr const char* kRemedy =
        "It needs a Maxwell GPU or newer, and the driver's PTX compiler, libnvidia-ptxjitcompiler.";
    CUmodule module = nullptr;
    check(driver_.loadModule(&module, kKernelPtx), "load the kernel", kRemedy);
    check(driver_.getFunction(&kernel_, module, kKernelName), "load the kernel", kRemedy);
    driver_.getFunctionAttribute(&observation_.registersPerThread, CU_FUNC_ATTRIBUTE_NUM_REGS, kernel_);
}

void Watcher::shapeLaunches() {
    const int smCount = std::max(observation_.device.smCount, 1);
    // A wave fills the GPU, so it reaches every SM that the context may use.
    const int wave = smCount * kMostBlocksPerSm;
    const bool shortBlocks = observation_.shortBlocks;
    observation_.blocks = shortBlocks ? wave * static_cast<int>(kLaunchLength / kShortBlockLength) : wave;
    arguments_ = {
        .watch = log_ + offsetof(KernelLog, watch),
        .ranOnSm = log_ + offsetof(KernelLog, ranOnSm),
        .jumps = log_ + offsetof(KernelLog, jumps),
        // Watchers queue for one address, so thousands of them would blur the times.
        .watcherStride = static_cast<std::uint64_t>(shortBlocks ? smCount : wave),
        .watchFor = shortBlocks ? kShortBlockLength : kLaunchLength,
        .spinFor = kShortBlockLength,
    };
}

void Watcher::launch(std::size_t index) {
    KernelArguments& given = arguments_;
    given.launchTimes = log_ + offsetof(KernelLog, launches) + index * sizeof(LaunchTimes);
    std::array<void*, 10> parameters{
        &given.watch,     &given.ranOnSm,     &given.launchTimes,   &given.jumps,    &given.mostSms,
        &given.mostJumps, &given.longestStep, &given.watcherStride, &given.watchFor, &given.spinFor};
    const Nanos start = now();
    check(driver_.launch(kernel_, observation_.blocks, 1, 1, 1, 1, 1, 0, nullptr, parameters.data(), nullptr),
          "launch the kernel", kCheckDriver);
    observation_.calls[index] = {start, now()};
    check(driver_.recordEvent(launchEnded_[index % kLaunchesInFlight], nullptr), "record an event",
          kCheckDriver);
}

}  // namespace slicescope::probe
