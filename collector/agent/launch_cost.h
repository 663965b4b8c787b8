#pragma once

#include <atomic>

#include "collector/agent/outbox.h"

namespace slicescope::agent {

/// Measures how long the agent's own code holds a thread at a launch, from a few of them.
class LaunchCost {
public:
    /// Whether to time the call with this correlation id. A prime keeps it out of step with the program.
    static bool isSampled(std::uint32_t correlation) { return correlation % 17 == 0; }

    void add(Nanos time) {
        // One that takes longer has met a new place, or lost its core.
        constexpr Nanos kLongest = 50'000;
        if (time < kLongest) {
            total_.fetch_add(time, std::memory_order_relaxed);
            count_.fetch_add(1, std::memory_order_relaxed);
        }
    }

    /// On the agent's thread. Each change is a write to the trace, so small ones are not sent.
    void tell(Outbox& outbox) {
        const Nanos mean = total_ / std::max<Nanos>(1, count_);
        if (told_ < 0 || std::abs(mean - told_) > told_ / 16) {
            outbox.sendFact(facts::kLaunchCost, told_ = mean);
        }
    }

private:
    std::atomic<Nanos> total_ = 0;
    std::atomic<Nanos> count_ = 0;
    Nanos told_ = -1;
};

}  // namespace slicescope::agent
