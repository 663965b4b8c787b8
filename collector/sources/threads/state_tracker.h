#pragma once

#include "collector/sources/threads/observations.h"
#include "collector/sources/threads/switch_log.h"

namespace slicescope {

/// Turns what is seen of one thread into spans of its states.
class StateTracker {
public:
    /// The state that it is in, and since when. It is Unknown until something has been seen.
    const SeenSpan& current() const { return open_; }
    /// When its last span began, also if that has since been cut.
    Nanos changedAt() const { return changedAt_; }

    /// From the kernel's log. `delay` is how much the time that it has waited for a core has grown with
    /// these. That includes the waits after wake-ups, which the log does not show.
    void follow(std::span<const CpuSwitch> switches, Nanos delay, std::vector<SeenSpan>& spans);
    /// From a look at it. A change is taken to lie halfway back to the last look.
    void see(Nanos time, ThreadState state, std::uint32_t cpu, std::vector<SeenSpan>& spans);
    /// What a look has shown of the present span.
    void refine(ThreadState state, const Rival& rival);
    /// Ends the span, and begins another like it.
    void cut(Nanos time, std::vector<SeenSpan>& spans);
    /// After records were lost.
    void forget() { open_ = {}; }

private:
    void begin(Nanos time, ThreadState state, std::uint32_t cpu, std::vector<SeenSpan>& spans);

    SeenSpan open_;
    Nanos changedAt_ = 0;
    Nanos seenAt_ = 0;
    /// Delay that no span accounts for yet. It is negative where the log was read a little later than the
    /// sum.
    Nanos unexplained_ = 0;
};

}  // namespace slicescope
