#include "collector/probe/watcher.h"

#include <unistd.h>

#include <algorithm>
#include <cstddef>

#include "collector/base/monotonic_clock.h"

namespace slicescope::probe {
namespace {

/// A hundredth of what a display's watchdog allows.
constexpr Nanos kLaunchLength = 20'000'000;
/// A GPU that preempts only between blocks overruns its slice by up to this much.
constexpr Nanos kShortBlockLength = 20'000;
/// No GPU holds more on an SM. CUDA 10.2 cannot be asked.
constexpr int kMostBlocksPerSm = 32;

}  // namespace

Watcher::Watcher(const Options& options, Observation& observation)
    : device_(options.driver, options.device),
      observation_(observation),
      kernel_(device_.loadKernel(kKernelPtx, kKernelName)) {
    driver_.getFunctionAttribute(&observation_.registersPerThread, CU_FUNC_ATTRIBUTE_NUM_REGS, kernel_);
    observation_.device = device_.describe();
    observation_.pid = getpid();
    observation_.shortBlocks =
        options.shortBlocks || device_.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_PREEMPTION_SUPPORTED) == 0;
    device_.check(driver_.allocate(&log_, sizeof(KernelLog)), "allocate the log", kFreeMemory);
    device_.check(driver_.copyToDevice(log_, &observation_.log, sizeof(KernelLog)), "clear the log");
    for (CUevent& event : launchEnded_) {
        device_.check(driver_.createEvent(&event, CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING),
                      "create an event");
    }
    shapeLaunches();
}

void Watcher::watch(Nanos duration) {
    const Nanos end = monotonicNow() + duration;
    std::size_t& launched = observation_.launchCount;
    for (std::size_t ended = 0; ended == 0 || ended < launched; ++ended) {
        while (launched < std::min(ended + kLaunchesInFlight, KernelLog::kMostLaunches) &&
               monotonicNow() < end) {
            launch(launched++);
        }
        device_.check(driver_.awaitEvent(launchEnded_[ended % kLaunchesInFlight]), "run the kernel");
    }
    device_.check(driver_.copyToHost(&observation_.log, log_, sizeof(KernelLog)), "read the log");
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
    const Nanos start = monotonicNow();
    device_.check(
        driver_.launch(kernel_, observation_.blocks, 1, 1, 1, 1, 1, 0, nullptr, parameters.data(), nullptr),
        "launch the kernel");
    observation_.calls[index] = {start, monotonicNow()};
    device_.check(driver_.recordEvent(launchEnded_[index % kLaunchesInFlight], nullptr), "record an event");
}

}  // namespace slicescope::probe
