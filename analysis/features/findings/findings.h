#pragma once

#include "analysis/table/feature.h"

namespace slicescope {

/// Takes an id: `um_faults` becomes `Unified-memory faults`.
std::string findingTitle(std::string id);
/// The same with its cost, if it has one.
std::string findingHeadline(const Table& findings, const Row& row);

/// What to say where there is no finding. It is "Nothing found" only if the trace shows no cause at all, and
/// leaves little of the time unknown.
std::string explainNoFindings(const Scope& scope);

}  // namespace slicescope
