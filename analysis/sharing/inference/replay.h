#pragma once

#include "analysis/sharing/inference/usual_durations.h"

namespace slicescope::inference {

/// The round robin to replay.
struct Schedule {
    /// By group: for how long kernels run in one grant.
    std::vector<Nanos> runTime;
    /// From the last kernel progress of one stay to the first of the next.
    Nanos deadTime = 0;
    /// The run times are only rough, so stays that no sighting supports are marked as guessed.
    bool rough = false;
    /// Where no recorded group can have held the GPU during a kernel, leave a hole.
    bool allowHoles = false;
};

/// Plays the round robin along the sightings, which win wherever the two disagree. Returns the stays
/// of the unmeasured groups, in order of time.
std::vector<Stay> replay(const Evidence& evidence, const UsualDurations& usual, const Schedule& schedule);

}  // namespace slicescope::inference
