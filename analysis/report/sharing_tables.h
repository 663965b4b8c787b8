#pragma once

#include "analysis/report/scope.h"

namespace slicescope {

/// As in the JSON report: `measured`, `time_sliced`.
std::string nameOf(Source source);
std::string nameOf(Verdict verdict);

Table gpusTable(const Scope& scope);
Table processesTable(const Scope& scope);
/// Who waited for whom: a row for each process and rival.
Table waitsTable(const Scope& scope);
Table kernelsTable(const Scope& scope);
/// The longest overlaps between two kernels.
Table overlapsTable(const Scope& scope);

}  // namespace slicescope
