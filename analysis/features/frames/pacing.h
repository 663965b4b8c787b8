#pragma once

#include <optional>
#include <span>
#include <vector>

#include "analysis/model/span.h"

namespace slicescope {

/// Whether a clock sets a loop's period, so that quicker frames would not shorten it.
struct Pace {
    /// Unset where the trace is too short to tell a clock from a loop that is merely regular.
    std::optional<bool> isPaced;
    /// The rest is set only if it is paced: the clock's period, and the ticks on which no frame began.
    Nanos beat = 0;
    std::vector<Nanos> dropped;
    /// No loop that runs freely keeps so close to a clock by chance.
    bool isBeyondChance = false;
    /// Its thread was seen to wait for input, though its starts show no clock. The beat is then the usual
    /// step.
    bool followsInput = false;
};

/// Takes the frames of unbroken stretches of one loop, each stretch in order of their starts.
Pace findPace(std::span<const std::span<const Span>> stretches);

}  // namespace slicescope
