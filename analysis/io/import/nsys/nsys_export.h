#pragma once

#include "collector/events/event_sink.h"
#include "collector/sqlite/sqlite.h"

namespace slicescope {

bool isNsysExport(const sqlite::Database& database);

/// Reads what `nsys export --type sqlite` writes. Times stay as Nsight Systems shows them, counted
/// from the start of its session.
void importNsysExport(const sqlite::Database& database, EventSink& sink);

}  // namespace slicescope
