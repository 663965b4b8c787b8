#pragma once

#include "analysis/report/scope.h"

namespace slicescope {

Table gpusTable(const Scope& scope);
Table processesTable(const Scope& scope);
/// Who waited for whom: a row for each process and rival.
Table waitsTable(const Scope& scope);
}  // namespace slicescope
