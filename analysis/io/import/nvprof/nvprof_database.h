#pragma once

#include "collector/events/event_sink.h"
#include "collector/sqlite/sqlite.h"

namespace slicescope {

bool isNvprofDatabase(const sqlite::Database& database);

/// Reads what `nvprof -o` writes, and the Visual Profiler opens. Times are on the wall clock.
void importNvprofDatabase(const sqlite::Database& database, EventSink& sink);

}  // namespace slicescope
