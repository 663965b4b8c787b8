#pragma once

#include "analysis/features/memory/memory_types.h"
#include "collector/events/catalog.h"

namespace slicescope {

/// What managed memory adds to a launch and its sync together.
struct Calibration {
    Nanos perMib = 0;
    Nanos perLaunch = 0;
};

/// The one that `probe --memory` left in the trace, if any.
std::optional<Calibration> calibrationOf(const Catalog& catalog);

/// Fills in the extra time of the calls and hand-overs, and its source. No call is ever charged more
/// than it took.
void estimateCoherencyCost(const std::optional<Calibration>& calibration, ProcessMemory& memory);

}  // namespace slicescope
