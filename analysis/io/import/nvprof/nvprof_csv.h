#pragma once

#include <filesystem>
#include <string_view>

#include "collector/events/event_sink.h"

namespace slicescope {

/// Whether the beginning of a file has the header of the GPU trace.
bool hasNvprofCsvHeader(std::string_view head);
/// Whether it has one of nvprof's own lines, such as `==123== Profiling result:`.
bool hasNvprofMessage(std::string_view head);

/// Reads what `nvprof --print-gpu-trace --csv` prints. Throws Error if the file has no such table.
void importNvprofCsv(const std::filesystem::path& path, EventSink& sink);

}  // namespace slicescope
