#pragma once

#include <filesystem>

#include "collector/events/event_sink.h"

namespace slicescope {

/// Whether the beginning of a file is that of `trtexec --exportTimes` or `--exportProfile`.
bool looksLikeTrtexec(std::string_view head);

/// Each run in the file becomes a process with pid 0, and a fact `log` that names the run for people.
void importTrtexec(const std::filesystem::path& path, EventSink& sink);

}  // namespace slicescope
