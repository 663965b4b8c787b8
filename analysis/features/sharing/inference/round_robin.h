#pragma once

#include "analysis/features/sharing/inference/usual_durations.h"

namespace slicescope::inference {

/// The round robin to replay.
struct Schedule {
    /// By group: for how long kernels run in one grant.
    std::vector<Nanos> runTime;
    /// From the last kernel progress of one stay to the first of the next.
    Nanos deadTime = 0;
    /// What being cut adds to the time that a kernel needs on the GPU.
    Nanos stateTime = 0;
    /// The run times are only rough, so stays that no observation supports are marked as guessed.
    bool rough = false;
    /// Where no recorded group can have held the GPU during a kernel, leave a hole.
    bool allowHoles = false;
    /// An unrecorded rival is known to take turns, so a group gets only the time that it is likely to need.
    bool hasOutsider = false;
};

/// Plays the round robin along the observations, which win wherever the two disagree. Returns the stays
/// that no record shows, in order of time.
std::vector<Stay> playRoundRobin(const Evidence& evidence, const UsualDurations& usual,
                                 const Schedule& schedule);

}  // namespace slicescope::inference
