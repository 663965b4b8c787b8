#pragma once

#include "analysis/table/scope.h"

namespace slicescope {

Table gpusTable(const Scope& scope);
Table processesTable(const Scope& scope);
/// Who waited for whom: a row for each process and rival.
Table waitsTable(const Scope& scope);

/// Names the shown processes whose time on the GPU is withheld, and says why. Empty if there are none.
std::string withheldNote(const Scope& scope);

/// A part of a process's time on the GPU, which is unknown where the whole is withheld.
inline Cell onGpuCell(const Scope& scope, GpuProcessId gpuProcess, Nanos time) {
    return scope.usage[gpuProcess].isWithheld() ? Cell() : Cell(time);
}
}  // namespace slicescope
