#pragma once

#include <algorithm>
#include <cstdlib>
#include <deque>

#include "collector/agent/clock.h"

namespace slicescope::agent {

/// Moves the wall-clock times of an older CUPTI to the monotonic clock. NTP slews both clocks alike,
/// so the offset is kept until the wall clock steps; following every sample would only add jitter.
class WallClockConverter {
public:
    explicit WallClockConverter(const ClockSample& first)
        : offset_(first.offset()), offsetBeforeStep_(offset_), sampledAt_(first.after) {}

    /// To be called after the times to convert were taken.
    void observe(const ClockSample& sample) {
        if (std::abs(sample.offset() - offset_) > kSmallestStep + sample.width()) {
            offsetBeforeStep_ = offset_;
            offset_ = sample.offset();
            earliestStep_ = sampledAt_;
        }
        sampledAt_ = sample.after;
    }

    /// A time from before the step gives itself away: the new offset puts it before the step, or in
    /// the future.
    Nanos toMonotonic(Nanos wall) const {
        const Nanos time = wall - offset_;
        return time >= earliestStep_ && time <= sampledAt_ + kSmallestStep ? time : wall - offsetBeforeStep_;
    }

private:
    /// A smaller change of the offset is taken for jitter, not for a step of the wall clock.
    static constexpr Nanos kSmallestStep = 100'000;

    Nanos offset_;
    Nanos offsetBeforeStep_;
    Nanos sampledAt_;
    Nanos earliestStep_ = 0;
};

/// Moves the times of a GPU's own clock, which drifts by some microseconds a second, to the monotonic
/// clock, by interpolating between samples.
class DriftingClockConverter {
public:
    explicit DriftingClockConverter(const ClockSample& first) : samples_{first} {}

    void observe(const ClockSample& sample) {
        if (sample.other - samples_.back().other >= kShortestInterval) {
            samples_.push_back(sample);
        }
        if (samples_.size() > kMaxSamples) {
            samples_.pop_front();
        }
    }

    Nanos toMonotonic(Nanos time) const {
        const auto later = std::ranges::upper_bound(samples_, time, {}, &ClockSample::other);
        if (later == samples_.begin() || later == samples_.end()) {
            return time - (later == samples_.begin() ? samples_.front() : samples_.back()).offset();
        }
        const ClockSample& earlier = *std::prev(later);
        const double part =
            static_cast<double>(time - earlier.other) / static_cast<double>(later->other - earlier.other);
        return time - earlier.offset() -
               static_cast<Nanos>(part * static_cast<double>(later->offset() - earlier.offset()));
    }

private:
    /// Between closer samples, their own error would show as a change of pace.
    static constexpr Nanos kShortestInterval = 50'000'000;
    /// An hour of flushes.
    static constexpr std::size_t kMaxSamples = 36'000;

    std::deque<ClockSample> samples_;
};

}  // namespace slicescope::agent
