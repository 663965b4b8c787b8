#pragma once

#include "analysis/features/memory/memory_types.h"
#include "analysis/table/scope.h"

namespace slicescope {

Table copiesTable(const Scope& scope);
/// nvprof's table of CUPTI's unified-memory counters.
Table migrationsTable(const Scope& scope);
Table allocationsTable(const Scope& scope);
Table handOversTable(const Scope& scope);

}  // namespace slicescope
