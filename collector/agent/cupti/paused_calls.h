#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <limits>
#include <mutex>

#include "collector/events/events.h"

namespace slicescope::agent {

/// The correlation ids of the calls that were made in pauses, whose work CUPTI may still have recorded. Ids
/// wrap around. Any thread may use it.
class PausedCalls {
public:
    void pauseAt(std::uint32_t call) {
        const std::lock_guard lock(mutex_);
        if (pauses_.empty() || pauses_.back().endedAt != kNever) {
            pauses_.push_back({call});
        }
    }

    void resumeAt(std::uint32_t call, Nanos now) {
        const std::lock_guard lock(mutex_);
        if (!pauses_.empty() && pauses_.back().endedAt == kNever) {
            // Another thread's call to resume may have begun before the pause did.
            pauses_.back().calls = std::max(0, static_cast<std::int32_t>(call - pauses_.back().first));
            pauses_.back().endedAt = now;
        }
    }

    void forgetEndedBefore(Nanos time) {
        const std::lock_guard lock(mutex_);
        while (!pauses_.empty() && pauses_.front().endedAt < time) {
            pauses_.pop_front();
        }
    }

    bool contains(std::uint32_t call) const {
        const std::lock_guard lock(mutex_);
        if (pauses_.empty()) {
            return false;
        }
        const std::uint32_t base = pauses_.front().first;
        const Pause& last = *std::prev(std::ranges::upper_bound(
            pauses_, call - base, {}, [base](const Pause& pause) { return pause.first - base; }));
        return call - last.first < last.calls;
    }

private:
    static constexpr Nanos kNever = std::numeric_limits<Nanos>::max();

    struct Pause {
        std::uint32_t first = 0;
        /// Until it ends, the other half of all ids count as earlier.
        std::uint32_t calls = std::uint32_t{1} << 31;
        Nanos endedAt = kNever;
    };

    mutable std::mutex mutex_;
    std::deque<Pause> pauses_;
};

}  // namespace slicescope::agent
