#pragma once

#include "analysis/table/scope.h"

namespace slicescope {

/// Which of its rivals' kernels each process waited for.
Table blameTable(const Scope& scope);
/// How much of the GPU each kernel can use, for each shape that it was launched with.
Table footprintsTable(const Scope& scope);

}  // namespace slicescope
