#pragma once

#include "analysis/features/sharing/inference/usual_durations.h"

// Noticing a rival that is not in the trace, by the time for which nobody else can have held the GPU.
// Gaps under `shortest` are put down to switches and to error.
namespace slicescope::inference {

enum class Suspicion { None, Possible, Shown };

/// Whether kernels overran in a way that only a rival explains: in different places, with their neighbours
/// at the usual speed. Kernels also vary with their data and the GPU's clock. The stays are those of a
/// replay that allowed holes.
Suspicion weighHoles(const Evidence& evidence, const UsualDurations& usual, std::span<const Stay> stays,
                     Nanos shortest);

/// The stays of unrecorded rivals, in the gaps between the given ones where a process waited.
/// `rivalIsKnown` lowers the proof needed for waits between kernels.
std::vector<Stay> findOutsiderStays(const Evidence& evidence, std::span<const Stay> stays, Nanos shortest,
                                    Nanos switchCost, bool rivalIsKnown);

}  // namespace slicescope::inference
