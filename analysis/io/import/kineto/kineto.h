#pragma once

#include <filesystem>
#include <string_view>

#include "collector/events/event_sink.h"

namespace slicescope {

/// From the first bytes of a file, unpacked.
bool looksLikeKineto(std::string_view head);

/// Reads a trace of the PyTorch profiler, plain or gzipped, as a stream. Times stay on the file's clock.
void importKineto(const std::filesystem::path& path, EventSink& sink);

}  // namespace slicescope
