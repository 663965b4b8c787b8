#pragma once

#include "analysis/table/scope.h"

namespace slicescope {

Table kernelsTable(const Scope& scope);
/// The longest overlaps between two kernels.
Table overlapsTable(const Scope& scope);

}  // namespace slicescope
