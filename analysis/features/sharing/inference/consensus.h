#pragma once

#include <span>

#include "collector/events/events.h"

namespace slicescope::inference {

/// One observation that a length lies between two values.
struct Bounds {
    Nanos least = 0;
    Nanos most = 0;

    /// Whether they meet once each is widened by a fraction of its value.
    bool meets(Bounds other, double slack) const;
};

struct Consensus {
    /// The length whose summed distance from all the observations is least.
    Nanos best = 0;
    /// What they leave open, allowing for a few that are wrong.
    Bounds open;
};

/// There must be at least one observation. Loose ones do no harm, and need not be left out.
Consensus findConsensus(std::span<const Bounds> observations);

}  // namespace slicescope::inference
