#pragma once

#include "analysis/table/feature.h"

namespace slicescope {

extern const TableSpec kKernelsTable;
extern const TableSpec kOverlapsTable;
extern const TableSpec kFootprintsTable;

/// One problem if kernels or transfers in the range start before the calls that issued them.
std::vector<Problem> findClockSkew(const Scope& scope);

}  // namespace slicescope
