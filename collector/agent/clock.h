#pragma once

#include <ctime>

#include "collector/events/events.h"

namespace slicescope::agent {

inline Nanos readClock(clockid_t clock) {
    timespec time{};
    clock_gettime(clock, &time);
    return Nanos{time.tv_sec} * 1'000'000'000 + time.tv_nsec;
}

/// Another clock, read between two readings of the monotonic clock.
struct ClockSample {
    Nanos before = 0;
    Nanos other = 0;
    Nanos after = 0;

    /// The tightest of a few, since a thread can be preempted in the middle of one.
    static ClockSample take(clockid_t clock) {
        ClockSample best;
        for (int attempt = 0; attempt < 5; ++attempt) {
            const ClockSample sample{readClock(CLOCK_MONOTONIC), readClock(clock),
                                     readClock(CLOCK_MONOTONIC)};
            best = attempt == 0 || sample.width() < best.width() ? sample : best;
        }
        return best;
    }
    Nanos width() const { return after - before; }
    Nanos offset() const { return other - before - width() / 2; }
};

}  // namespace slicescope::agent
