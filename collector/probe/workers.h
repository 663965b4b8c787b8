#pragma once

#include <chrono>
#include <functional>
#include <vector>

#include "collector/probe/observation.h"

namespace slicescope::probe {

/// What a child process does. It calls `startTogether` once, which returns when every child has.
using Work = std::function<void(Observation& observation, const std::function<void()>& startTogether)>;

struct Patience {
    std::chrono::seconds toStart;
    std::chrono::seconds toFinish;
};

/// Forks, so CUDA must not have been used. Throws Error if a child throws, dies or is late; no child
/// outlives the call, or this process.
std::vector<Observation> runWorkers(std::size_t count, const Work& work, Patience patience);

}  // namespace slicescope::probe
