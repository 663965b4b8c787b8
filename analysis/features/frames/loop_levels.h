#pragma once

#include <optional>
#include <vector>

#include "analysis/features/frames/launch_sequence.h"

namespace slicescope::frames {

/// One level of a nest of loops, such as the layers, the steps or the epochs of a training run.
struct Level {
    /// Where something occurs that each iteration has once. A round runs from one anchor to the next.
    std::vector<Position> anchors;
    /// The launches of a usual round, and the anchor of one such round.
    Position length = 0;
    Position usual = 0;
    /// The part of the rounds that are like it, and the most by which those differ from it in length.
    double regularity = 0;
    Position scatter = 0;
    /// The part of their launches that neighbouring rounds typically have in common.
    double likeness = 0;
    /// The same, where a kernel of another size is another launch.
    double sizeLikeness = 0;
    Nanos weight = 0;

    /// The most launches in a round that is like the usual one.
    Position longest = 0;

    /// A round that is this long holds another loop, such as the validation between two epochs.
    bool isBreak(Position launches) const { return launches / 3 > length && launches > longest; }
};

struct Loop {
    Level level;
    /// Each iteration waits for the GPU, pauses, exchanges data with the host or passes between threads.
    bool meetsHost = false;
    /// Each picks a token, and looks up the one before.
    bool makesTokens = false;
};

/// The level whose iterations the program's author would call its steps, of the nest that does most of the
/// work. Nothing if no repetition shows itself to be more than the layers of a model.
std::optional<Loop> findLoop(const LaunchSequence& sequence);

}  // namespace slicescope::frames
