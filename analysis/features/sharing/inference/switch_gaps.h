#pragma once

#include "analysis/features/sharing/inference/observations.h"

namespace slicescope::inference {

/// The closest that kernel edges of two groups came, which bounds the dead time of a switch: the time
/// in which no kernel runs.
struct Closest {
    Nanos gap = 0;
    /// Several came about as close, so this is the dead time itself.
    bool isTight = false;
};

/// What the places where one group's observation follows another's prove, with no model of the scheduler.
struct SwitchGaps {
    /// By process and kernel: another group was seen within the kernel's span.
    std::vector<std::vector<bool>> interrupted;
    std::optional<Closest> closest;
    /// Where the first group was in mid-kernel. Saving a running kernel takes longer than leaving idle.
    std::optional<Closest> closestAfterCut;

    /// No switch is quicker; 0 unless that is well established.
    Nanos leastDeadTime() const { return closest && closest->isTight ? closest->gap : 0; }
};

SwitchGaps findSwitchGaps(const Evidence& evidence);

}  // namespace slicescope::inference
