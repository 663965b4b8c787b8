#pragma once

#include "collector/events/event_sink.h"
#include "collector/sqlite/sqlite.h"
#include "collector/store/event_blocks.h"

namespace slicescope {

bool isTraceStore(const sqlite::Database& database);

/// For each table of events, in the order of EventKinds.
using ChosenRows = std::array<std::vector<EventBlocks::Rows>, EventKinds::kCount>;

/// Feeds a trace file to the sink: all of it, or its catalog and the chosen rows. Throws Error if it is
/// damaged, or from a newer release.
void readTraceStore(const sqlite::Database& database, EventSink& sink, const ChosenRows* chosen = nullptr);

/// Whether a trace has a kernel, a copy or a job. True too of any file of which that cannot be told.
bool mayHoldWork(const std::filesystem::path& path);

}  // namespace slicescope
