#pragma once

#include <algorithm>

#include "collector/probe/kernel.h"

namespace slicescope::stand_in {

/// A GPU that visits its seats in turn by the clock, so that processes need not talk to share it.
struct RoundRobin {
    /// How long kernels run in a turn, and how long none does before the next.
    Nanos running = 2'000'000;
    Nanos dead = 160'000;
    /// With one seat, every process runs all the time, as under MPS.
    int seats = 2;
    Nanos tick = 32;
    bool preemptsBlocks = true;

    Nanos nextRunning(int seat, Nanos time) const {
        const Nanos round = seats * (running + dead);
        const Nanos phase = (time + round - seat * (running + dead)) % round;
        return seats == 1 || phase < running ? time : time + round - phase;
    }
};

/// Where the probe's kernel writes.
struct ProbeMemory {
    probe::Watch& watch;
    probe::LaunchTimes& times;
    probe::Jump* jumps;
};

/// Does what the probe's watching blocks do, one wave after another, and returns when they end.
inline Nanos playProbe(const RoundRobin& gpu, int seat, Nanos time, int waves,
                       const probe::KernelArguments& arguments, const ProbeMemory& memory) {
    constexpr Nanos kLoopTime = 1'000;
    probe::Watch& watch = memory.watch;
    const auto readClock = [&] {
        const Nanos now = time - time % gpu.tick;
        if (now - watch.lastSeen > arguments.longestStep &&
            static_cast<std::uint64_t>(watch.jumpCount++) < arguments.mostJumps) {
            memory.jumps[watch.jumpCount - 1] = {watch.lastSeen, now};
        }
        if (now != watch.lastSeen) {
            watch.shortestStep = std::min(watch.shortestStep, now - watch.lastSeen);
        }
        memory.times = {std::min(memory.times.first, now), now};
        return watch.lastSeen = now;
    };
    for (int wave = 0; wave < waves; ++wave) {
        time = gpu.nextRunning(seat, time + kLoopTime);
        const Nanos start = readClock();
        do {
            time = gpu.preemptsBlocks ? gpu.nextRunning(seat, time + kLoopTime) : time + kLoopTime;
        } while (readClock() - start < arguments.watchFor);
    }
    return time;
}

}  // namespace slicescope::stand_in
