#pragma once

#include <span>
#include <string>

#include "collector/probe/memory_probe.h"
#include "collector/probe/observation.h"

// What a probe saw, as text or JSON.
namespace slicescope {

/// What `probe --memory` prints, as JSON or as text.
std::string memoryProbeReport(const probe::MemoryObservation& observation, int device, bool asJson);

/// What `probe` prints, as JSON or as text.
std::string sliceProbeReport(std::span<const probe::Observation> observations, int device, bool asJson);

}  // namespace slicescope
