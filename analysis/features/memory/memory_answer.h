#pragma once

#include "analysis/table/scope.h"

namespace slicescope {

/// What unified memory cost each process, for the report's opening. Empty if none used any.
std::string describeUnifiedMemory(const Scope& scope);

}  // namespace slicescope
