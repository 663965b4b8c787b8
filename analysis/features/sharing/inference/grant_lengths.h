#pragma once

#include "analysis/features/sharing/inference/consensus.h"
#include "analysis/features/sharing/inference/cut_stays.h"

// A single grant's length is uncertain by the two kernels at its ends. A chain of grants is uncertain
// by no more, which divides the error by the chain's length.
namespace slicescope::inference {

/// How much real stays, and the durations of steady kernels, vary.
inline constexpr double kJitter = 0.03;

/// A cut stay that was not renewed.
struct Grant : CutStay {
    /// In the silence after it.
    std::optional<int> busyRivals;
};

/// For how long kernels run in one grant. Chains add up kernel durations, so this holds whatever the
/// rivals did. There must be at least one grant; those of one group are in order of time.
Consensus findRunTime(std::span<const Grant> grants);

/// How long a turn is. Chains count whole turns on the clock, so this needs no steady kernels, but
/// takes all turns to be equal. Nothing if too few grants are chained.
std::optional<Consensus> findTurn(std::span<const Grant> grants, Nanos runTime);

/// The same from single grants whose arrival and switch are both seen, as beside rivals that leave before
/// their slices end. Nothing if there are too few, or if they disagree.
std::optional<Consensus> findSeenTurn(std::span<const Grant> grants);

/// False if the grants vary too much to have this one run time, as when the GPU can only switch
/// between thread blocks.
bool haveCommonLength(std::span<const Grant> grants, Nanos runTime);

}  // namespace slicescope::inference
