#pragma once

#include <filesystem>

#include "collector/events/event_sink.h"

namespace slicescope {

/// Reads an .nsys-rep, whose format is private, by having `nsys export` write a temporary SQLite
/// file. Without `nsys`, throws an Error that gives the command to run.
void importNsysReport(const std::filesystem::path& path, EventSink& sink);

}  // namespace slicescope
