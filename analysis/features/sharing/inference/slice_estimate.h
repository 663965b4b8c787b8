#pragma once

#include "analysis/features/sharing/inference/cut_stays.h"

namespace slicescope::inference {

struct SliceEstimates {
    /// For the GPU as a whole, where all groups agree.
    TimeSlice common;
    /// By group, where its own stays are enough for one.
    std::vector<TimeSlice> own;
    /// A length that a turn is unlikely to exceed, for placing stays when there is no estimate.
    std::optional<Nanos> roughTurn;
    /// How much longer a switch takes for saving and restoring a kernel that it cut.
    Nanos stateTime = 0;
};

/// Bounds the time for which kernels run in one grant, and adds the dead time but for half of the
/// quickest switch: kernel times cannot show how much of that lies inside the stay.
/// docs/methods/measurements.md has the method.
SliceEstimates estimateSlices(const Evidence& evidence, const SwitchGaps& switchGaps,
                              const UsualDurations& usual);

}  // namespace slicescope::inference
