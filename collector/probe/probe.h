#pragma once

#include <string>
#include <vector>

#include "collector/probe/observation.h"

namespace slicescope::probe {

/// With slices of 50 ms, this gives 20 stays even if a third process takes its share.
inline constexpr Nanos kWatchTime = 1'700'000'000;

struct Options {
    /// The library to load.
    std::string driver;
    int device = 0;
    /// Also where the GPU could preempt a long block.
    bool shortBlocks = false;
};

/// Lets two processes contend for a GPU, and returns what each saw. CUDA must not have been used in
/// this process. Failures throw Error.
std::vector<Observation> observe(const Options& options);

}  // namespace slicescope::probe
