#pragma once

#include <algorithm>

#include "collector/events/nanos.h"

namespace slicescope {

/// Tells a loop that keeps running from a program that works in bursts and idles between them, as a server
/// does.
class Steadiness {
public:
    /// Takes the next work, which followed that much idle time.
    void add(Nanos idle, Nanos work, bool wasPause) {
        // So that neither one long stall nor the distant past decides.
        constexpr Nanos kMostOfAPause = 5 * kSecond;
        constexpr Nanos kMemory = 30 * kSecond;
        const Nanos ran = wasPause ? work : idle + work;
        if (wasPause) {
            longestBurst_ = isCredited() ? burst_ : std::max(longestBurst_, burst_);
            burst_ = 0;
        }
        burst_ += ran;
        credit_ =
            std::clamp(credit_ + ran - (wasPause ? 2 * std::min(idle, kMostOfAPause) : 0), -kMemory, kMemory);
    }

    /// Whether a pause would be unlike it. Work that has outgrown the bursts before it ends a warm-up.
    bool isSteady() const { return isCredited() || burst_ > std::max(kSecond, 3 * longestBurst_); }

private:
    bool isCredited() const { return credit_ >= 0; }

    /// By how much it has lately run for more than twice as long as it has paused.
    Nanos credit_ = 0;
    /// The time since the last pause.
    Nanos burst_ = 0;
    /// Of those since it was last in credit.
    Nanos longestBurst_ = 0;
};

}  // namespace slicescope
