#include "collector/probe/round_trips.h"

#include <algorithm>
#include <numeric>

#include "collector/base/error.h"
#include "collector/base/monotonic_clock.h"
#include "collector/probe/kernel.h"

namespace slicescope::probe {
namespace {

using Skipped = RoundTrip::Skipped;

/// The first rounds pay for first touches, and are not counted.
constexpr std::size_t kWarmUpRounds = 2;
/// Odd counts, for a median. Between the two, the time decides, so that large buffers do not drag on.
constexpr std::size_t kLeastRounds = kWarmUpRounds + 5;
constexpr std::size_t kMostRounds = kWarmUpRounds + 101;
constexpr Nanos kTimePerBuffer = 200'000'000;

constexpr unsigned kThreadsPerBlock = 256;
constexpr std::uint64_t kBlocksPerSm = 8;

using AllLaunchTimes = std::array<LaunchTimes, kMostRounds>;

template <class Round>
std::vector<RoundTrip> repeat(const Round& round) {
    std::vector<RoundTrip> rounds;
    const Nanos end = monotonicNow() + kTimePerBuffer;
    while (rounds.size() < kLeastRounds || (rounds.size() < kMostRounds && monotonicNow() < end)) {
        rounds.push_back(round(rounds.size()));
    }
    return rounds;
}

Nanos medianOf(std::vector<RoundTrip> rounds, Nanos RoundTrip::*part) {
    const auto counted = std::span(rounds).subspan(kWarmUpRounds);
    std::ranges::sort(counted, {}, part);
    return counted[counted.size() / 2].*part;
}

/// Reads every word whatever it finds, as this is also the CPU's timed read.
bool holdsRewritten(std::span<const std::uint32_t> words, std::uint32_t first) {
    std::uint32_t wrongBits = 0;
    for (const std::uint32_t word : words) {
        wrongBits |= word ^ rewritten(first++);
    }
    return wrongBits == 0;
}

}  // namespace

RoundTripTimer::RoundTripTimer(const Device& device)
    : device_(device),
      calls_{device.driver()},
      kernel_(device.loadKernel(kMemoryKernelPtx, kMemoryKernelName)),
      mostBlocks_(kBlocksPerSm * std::max(device.attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT), 1)) {
    // A blocking stream, so that it waits for the plain copies of the launch times.
    device.check(calls_.createStream(&stream_, CU_STREAM_DEFAULT), "create a stream");
    device.check(device.driver().allocate(&launchTimes_, sizeof(AllLaunchTimes)), "allocate the log",
                 kFreeMemory);
}

RoundTrip RoundTripTimer::time(BufferKind kind, std::int64_t bytes) {
    RoundTrip trip{kind, bytes, whySkipped(kind, bytes)};
    if (trip.skipped != Skipped::No) {
        return trip;
    }
    const Buffer buffer(device_, calls_, kind, bytes);
    if (!isAllocated(buffer)) {
        return {kind, bytes, Skipped::AllocationFailed};
    }
    AllLaunchTimes times;
    device_.check(device_.driver().copyToDevice(launchTimes_, &times, sizeof times), "clear the log");
    std::vector<RoundTrip> rounds = repeat([&](std::size_t round) { return timeOnce(buffer, kind, round); });
    device_.check(device_.driver().copyToHost(&times, launchTimes_, sizeof times), "read the log");
    for (std::size_t round = 0; round < rounds.size(); ++round) {
        rounds[round].kernel = times[round].last - times[round].first;
        rounds[round].sync = std::max<Nanos>(rounds[round].sync - rounds[round].kernel, 0);
    }
    trip.rounds = static_cast<std::int64_t>(rounds.size() - kWarmUpRounds);
    for (const auto part : {&RoundTrip::total, &RoundTrip::cpuWrite, &RoundTrip::launch, &RoundTrip::kernel,
                            &RoundTrip::sync, &RoundTrip::cpuRead}) {
        trip.*part = medianOf(rounds, part);
    }
    return trip;
}

std::optional<Nanos> RoundTripTimer::timeLaunchBeside(std::int64_t managedBytes) {
    std::optional<Buffer> bystander;
    if (managedBytes > 0) {
        if (whySkipped(BufferKind::Managed, managedBytes) != Skipped::No ||
            !isAllocated(bystander.emplace(device_, calls_, BufferKind::Managed, managedBytes))) {
            return std::nullopt;
        }
        // Pages that were never touched may not exist.
        std::ranges::fill(bystander->words(), 1);
    }
    const auto once = [&](std::size_t round) {
        const Nanos start = monotonicNow();
        launch(0, 0, round);
        await();
        return RoundTrip{.total = monotonicNow() - start};
    };
    return medianOf(repeat(once), &RoundTrip::total);
}

Skipped RoundTripTimer::whySkipped(BufferKind kind, std::int64_t bytes) const {
    const bool isManaged = kind == BufferKind::Managed || kind == BufferKind::Attached;
    if (isManaged && device_.attribute(CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY) == 0) {
        return Skipped::NoManagedMemory;
    }
    if (kind == BufferKind::Mapped && device_.attribute(CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY) == 0) {
        return Skipped::NoMappedMemory;
    }
    std::size_t free = 0;
    std::size_t total = 0;
    device_.check(calls_.getFreeMemory(&free, &total), "ask for the free memory");
    // On a Jetson this is the system's memory, and a copied buffer takes it twice.
    return static_cast<std::size_t>(bytes) > free / 8 ? Skipped::LittleFreeMemory : Skipped::No;
}

bool RoundTripTimer::isAllocated(const Buffer& buffer) const {
    if (buffer.status() == CUDA_ERROR_OUT_OF_MEMORY) {
        return false;
    }
    device_.check(buffer.status(), "allocate a buffer", "Leave its kind out with --kinds.");
    return true;
}

RoundTrip RoundTripTimer::timeOnce(const Buffer& buffer, BufferKind kind, std::size_t round) {
    const std::span<std::uint32_t> words = buffer.words();
    // It differs in each round, so that stale data shows.
    const auto first = static_cast<std::uint32_t>(round);
    const Nanos start = monotonicNow();
    std::iota(words.begin(), words.end(), first);
    const Nanos written = monotonicNow();
    buffer.handToGpu(stream_);
    launch(buffer.onDevice(), words.size(), round);
    const Nanos launched = monotonicNow();
    buffer.handToCpu(stream_);
    await();
    const Nanos synchronised = monotonicNow();
    const bool isRight = holdsRewritten(words, first);
    const Nanos end = monotonicNow();
    if (!isRight) {
        throw Error(std::string("the CPU did not read what the GPU wrote to a ") +
                    kBufferKindNames[static_cast<std::size_t>(kind)] + " buffer of " +
                    std::to_string(words.size_bytes()) + " bytes. " + kCheckDriver);
    }
    return {.total = end - start,
            .cpuWrite = written - start,
            .launch = launched - written,
            .sync = synchronised - launched,
            .cpuRead = end - synchronised};
}

void RoundTripTimer::launch(CUdeviceptr words, std::uint64_t count, std::size_t round) {
    CUdeviceptr times = launchTimes_ + round * sizeof(LaunchTimes);
    std::array<void*, 3> parameters{&words, &count, &times};
    const auto blocks =
        static_cast<unsigned>(std::clamp<std::uint64_t>(count / kThreadsPerBlock, 1, mostBlocks_));
    device_.check(device_.driver().launch(kernel_, blocks, 1, 1, kThreadsPerBlock, 1, 1, 0, stream_,
                                          parameters.data(), nullptr),
                  "launch the kernel");
}

void RoundTripTimer::await() { device_.check(calls_.awaitStream(stream_), "run the kernel"); }

}  // namespace slicescope::probe
