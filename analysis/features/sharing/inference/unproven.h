#pragma once

#include "analysis/features/sharing/inference/round_robin.h"

// How much of each group's inferred time an unrecorded rival may as well have had. Both functions give
// shares by group.
namespace slicescope::inference {

/// Where no such rival is shown: the time that the stays hold beyond those of a replay that left holes, and
/// beyond one grant while another process waited.
std::vector<double> unprovenWithoutOutsider(const Evidence& evidence, const Schedule& schedule,
                                            std::span<const Stay> stays, std::span<const Stay> withHoles);

/// Where one is: what it would take, at its usual rate, from guessed stays and from kernels whose
/// durations cannot show it. The stays are all of the GPU's, its own included.
std::vector<double> unprovenBesideOutsider(const Evidence& evidence, const UsualDurations& usual,
                                           const Schedule& schedule, std::span<const Stay> stays);

}  // namespace slicescope::inference
