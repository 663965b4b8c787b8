#pragma once

#include <functional>
#include <optional>
#include <span>

#include "collector/probe/probe.h"

namespace slicescope::probe {

enum class BufferKind { Managed, Attached, Mapped, Copied, Pageable };

/// By BufferKind.
inline constexpr std::array<const char*, 5> kBufferKindNames{"managed", "attached", "mapped", "copied",
                                                             "pageable"};

inline constexpr std::int64_t kMebibyte = 1 << 20;
inline constexpr std::array<std::int64_t, 5> kBufferSizes{4096, 65536, kMebibyte, 16 * kMebibyte,
                                                          64 * kMebibyte};

/// The CPU writes a buffer, a kernel reads and rewrites it, and the CPU reads it. Each time is a median.
struct RoundTrip {
    enum class Skipped { No, NoManagedMemory, NoMappedMemory, LittleFreeMemory, AllocationFailed };

    BufferKind kind = BufferKind::Managed;
    std::int64_t bytes = 0;
    Skipped skipped = Skipped::No;
    std::int64_t rounds = 0;
    Nanos total = 0;
    Nanos cpuWrite = 0;
    /// The calls up to the launch, and the launch.
    Nanos launch = 0;
    Nanos kernel = 0;
    /// From then until the sync returns, less the kernel.
    Nanos sync = 0;
    Nanos cpuRead = 0;
};

/// A launch and a sync, beside managed memory that is attached globally and that the kernel does not use.
struct LaunchCost {
    std::int64_t managedBytes = 0;
    Nanos time = 0;
};

/// A vector that can pass between processes.
template <class Value, std::size_t kCapacity>
class FixedList {
public:
    void add(const Value& value) { values_.at(size_++) = value; }
    std::span<const Value> view() const { return {values_.data(), size_}; }

private:
    std::array<Value, kCapacity> values_{};
    std::size_t size_ = 0;
};

struct MemoryObservation {
    DeviceDescription device;
    bool concurrentManagedAccess = false;
    /// By size, then by kind.
    FixedList<RoundTrip, kBufferSizes.size() * kBufferKindNames.size()> roundTrips;
    /// From 0 bytes up. Empty unless managed memory was timed on a device without concurrent access.
    FixedList<LaunchCost, kBufferSizes.size() + 1> launchCosts;
};

/// Times the kinds in a child process. It allocates managed memory only for Managed and Attached. CUDA must
/// not have been used in this process. Failures and wrong results throw Error.
MemoryObservation observeMemory(const Options& options, std::span<const BufferKind> kinds);

/// What globally attached managed memory adds to a launch and its sync.
struct CoherencyCost {
    Nanos perMebibyte = 0;
    /// For having any at all.
    Nanos perLaunch = 0;
};

/// A straight line through the costs, of which the first is for 0 bytes. Unset if they end below 1 MiB.
std::optional<CoherencyCost> fitCoherencyCost(std::span<const LaunchCost> costs);

/// A CUDA program to record, for machines that have no other. In each frame the CPU fills a buffer, kernels
/// of a fixed amount of work rewrite it, and the CPU checks it. It asks `goesOn` after each frame, and
/// returns how many kernels it launched. Failures and wrong results throw Error.
std::int64_t runWorkload(const Options& options, BufferKind kind, const std::function<bool()>& goesOn);

}  // namespace slicescope::probe
