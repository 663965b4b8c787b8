#pragma once

#include "analysis/table/scope.h"

namespace slicescope {

/// What to say where there is no finding. It is "Nothing found" only if the trace shows no cause at all, and
/// leaves little of the time unknown.
std::string explainNoFindings(const Scope& scope);

}  // namespace slicescope
