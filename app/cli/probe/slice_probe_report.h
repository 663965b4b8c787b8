#pragma once

#include <span>
#include <string>

#include "collector/probe/observation.h"

namespace slicescope {

/// What `probe` prints, as JSON or as text.
std::string sliceProbeReport(std::span<const probe::Observation> observations, int device, bool asJson);

}  // namespace slicescope
