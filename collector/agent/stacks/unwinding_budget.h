#pragma once

#include <algorithm>

#include "collector/events/events.h"

namespace slicescope::agent {

/// How much of the program's time may go to the stacks of new places.
class UnwindingBudget {
public:
    /// A running program meets all its places in one frame. `sparesFrames` spreads them over several.
    explicit UnwindingBudget(bool sparesFrames) : sparesFrames_(sparesFrames) {}

    bool allows(Nanos now) const { return overall_.allows(now) && inOneFrame_.allows(now); }

    /// `held` is the time on the wall, which includes the reading of unwind tables from a cold disk.
    void spend(Nanos start, Nanos held, Nanos onCpu) {
        // Beyond this the thread was stopped, by a debugger for example.
        constexpr Nanos kLongestHeld = kSecond / 20;
        overall_.spend(start, onCpu);
        inOneFrame_.spend(start, sparesFrames_ ? std::min(held, kLongestHeld) : 0);
    }

private:
    /// Allows one part in `whole` of the time, and `credit` more.
    struct Limit {
        Nanos whole;
        Nanos credit;
        /// When what was spent will have been earned.
        Nanos paidAt = 0;

        bool allows(Nanos now) const { return paidAt - now < whole * credit; }
        void spend(Nanos start, Nanos time) { paidAt = std::max(paidAt, start) + whole * time; }
    };

    bool sparesFrames_;
    /// For a program whose stacks never repeat.
    Limit overall_{100, kSecond / 4};
    Limit inOneFrame_{8, kSecond / 500};
};

}  // namespace slicescope::agent
