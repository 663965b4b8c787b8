#pragma once

#include <array>
#include <cstdint>
#include <limits>

#include "collector/events/events.h"

// The probe's kernel, and what it reads and writes. Its times are readings of %globaltimer.
namespace slicescope::probe {

inline constexpr const char* kKernelName = "slicescope_probe";
extern const char* const kKernelPtx;

/// A longer jump of the clock is an absence. This is three ticks of the coarsest clock, and a fifth
/// of the shortest slice that a rival could have had meanwhile.
inline constexpr Nanos kLongestStep = 100'000;

inline constexpr Nanos kNever = std::numeric_limits<Nanos>::max();

/// Two successive readings. The first jump of a log comes from 0.
struct Jump {
    Nanos from = 0;
    Nanos to = 0;
};

/// The first and last readings of one launch.
struct LaunchTimes {
    Nanos first = kNever;
    Nanos last = 0;
};

/// Shared by all blocks of all launches of a context.
struct Watch {
    Nanos lastSeen = 0;
    Nanos shortestStep = kNever;
    /// Counts on when the log is full.
    std::int64_t jumpCount = 0;
};

struct KernelLog {
    static constexpr std::size_t kMostSms = 1024;
    static constexpr std::size_t kMostLaunches = 1024;
    static constexpr std::size_t kMostJumps = 32768;

    Watch watch;
    std::array<std::uint8_t, kMostSms> ranOnSm{};
    std::array<LaunchTimes, kMostLaunches> launches;
    std::array<Jump, kMostJumps> jumps;
};

/// In the order of the kernel's parameters.
struct KernelArguments {
    /// Addresses on the device.
    std::uint64_t watch = 0;
    std::uint64_t ranOnSm = 0;
    std::uint64_t launchTimes = 0;
    std::uint64_t jumps = 0;

    std::uint64_t mostSms = KernelLog::kMostSms;
    std::uint64_t mostJumps = KernelLog::kMostJumps;
    Nanos longestStep = kLongestStep;
    /// One block in this many watches the clock, for `watchFor`. The others only spin, for `spinFor`.
    std::uint64_t watcherStride = 1;
    Nanos watchFor = 0;
    Nanos spinFor = 0;
};

// The memory probe's kernel. Its parameters are the address of 32-bit words, their number, and the address
// of the LaunchTimes that it fills in, each as 64 bits.

inline constexpr const char* kMemoryKernelName = "slicescope_rewrite";
extern const char* const kMemoryKernelPtx;

/// What it makes of each word. No word stays as it was.
constexpr std::uint32_t rewritten(std::uint32_t word) { return 3 * word + 1; }

}  // namespace slicescope::probe
