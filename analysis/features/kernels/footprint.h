#pragma once

#include <optional>
#include <string_view>

#include "collector/events/catalog.h"

namespace slicescope {

/// How much of a GPU a launch can use. It is derived from the launch's shape and the GPU's limits:
/// CUPTI does not say on which SMs a kernel ran.
struct Footprint {
    /// False, with all else 0, if the trace lacks the shape or the limits.
    bool known = false;
    std::int64_t blocks = 0;
    /// How many of its blocks one SM holds at once.
    int blocksPerSm = 0;
    /// What allows no more: `warps`, `blocks`, `registers` or `shared memory`.
    std::string_view limitedBy;
    /// The share of an SM's warp slots that those blocks take.
    double occupancy = 0;
    /// How many SMs get a block, if the blocks are spread.
    int smsReached = 0;
    /// How many SMs the blocks would fill if they were packed; at most the GPU's.
    double smsFilled = 0;
    /// How many times over the blocks fill the GPU. Under 1, another kernel would fit beside it.
    double waves = 0;
};

Footprint footprintOf(const Launch& launch, const Gpu& gpu);

}  // namespace slicescope
