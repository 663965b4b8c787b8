#pragma once

#include <filesystem>

#include "analysis/model/trace.h"
#include "app/cli/capture/protocol.h"
#include "collector/base/error.h"

namespace slicescope {

/// Writes the newest events of a recording that goes on, unless the last such file is still there. On a
/// board, it goes to the machine that asked instead. Throws Error.
void offerGlimpse(const Trace& recent, const std::filesystem::path& file);

/// For either end of a link, when a glimpse cannot be written.
Message warningOfNoMoreGlimpses(const Error& error);

}  // namespace slicescope
