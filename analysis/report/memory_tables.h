#pragma once

#include "analysis/report/scope.h"

namespace slicescope {

Table copiesTable(const Scope& scope);
Table unifiedMemoryTable(const Scope& scope);

}  // namespace slicescope
