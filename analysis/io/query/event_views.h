#pragma once

#include "analysis/model/trace.h"
#include "collector/sqlite/sqlite.h"

namespace slicescope {

/// Takes a database with the schema of a trace file, and replaces its tables of events and their views by
/// ones that read the trace where it lies. Their origin is 0. The trace must outlive the database.
void addEventViews(const sqlite::Database& database, const Trace& trace);

}  // namespace slicescope
