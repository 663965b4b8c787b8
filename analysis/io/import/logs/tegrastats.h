#pragma once

#include <filesystem>

#include "collector/events/event_sink.h"

namespace slicescope {

/// Whether the beginning of a file has a line of tegrastats.
bool looksLikeTegrastats(std::string_view head);

/// `interval` is the time between lines, used if they have no timestamps.
void importTegrastats(const std::filesystem::path& path, std::optional<Nanos> interval, EventSink& sink);

}  // namespace slicescope
