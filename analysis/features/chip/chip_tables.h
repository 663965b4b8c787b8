#pragma once

#include "analysis/table/scope.h"

// What was sampled, and the energy that follows from it.
namespace slicescope {

Table countersTable(const Scope& scope);
Table energyTable(const Scope& scope);

/// All that the rails drew from a series' first frame to its last, divided by its frames.
std::optional<double> joulesPerFrame(const Trace& trace, std::span<const Frame> frames);

/// Such as `VDD_IN` or `the sum of CPU, GPU and SOC`. There must be a total.
std::string describeTotal(const Scope& scope);

}  // namespace slicescope
