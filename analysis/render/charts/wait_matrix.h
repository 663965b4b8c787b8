#pragma once

#include "analysis/model/trace.h"
#include "analysis/table/table.h"

namespace slicescope {

/// The `waits` table turned into a row for each process that waited and a column for each rival.
/// A row's evidence is its longest wait.
Table waitMatrix(const Trace& trace, const Table& waits);

}  // namespace slicescope
