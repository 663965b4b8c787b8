#pragma once

#include "analysis/table/scope.h"

// Work that CUPTI does not see: trtexec's inferences and layers, and the DLA's jobs.
namespace slicescope {

Table inferencesTable(const Scope& scope);
Table layersTable(const Scope& scope);
Table dlaJobsTable(const Scope& scope);

/// Names a run in a log, which has no pid: `times.json`, or `run 2 of times.json`. Takes kNone too.
std::string runLabel(const Trace& trace, ProcessId process);

}  // namespace slicescope
