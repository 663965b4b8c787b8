#pragma once

#include <string>

#include "collector/probe/memory_probe.h"

namespace slicescope {

/// What `probe --memory` prints, as JSON or as text.
std::string memoryProbeReport(const probe::MemoryObservation& observation, int device, bool asJson);

}  // namespace slicescope
