#pragma once

#include <chrono>

#include "collector/agent/driver.h"

namespace slicescope::agent {

/// CUPTI starts by waiting for the GPU's work, and holds up every CUDA call meanwhile: beside a kernel
/// that waits for its program, that is for ever. This waits for the same work without holding anyone up,
/// and returns false if it has not ended in time. It sees only primary contexts, and only from CUDA 12.5.
/// It spoils a graph that is being captured at that instant, so it is a last resort.
bool gpuWorkEndsWithin(const Driver& driver, std::chrono::milliseconds timeout);

}  // namespace slicescope::agent
