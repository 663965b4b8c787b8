#pragma once

#include <filesystem>
#include <vector>

#include "analysis/io/load/trace_source.h"
#include "analysis/model/trace.h"

namespace slicescope {

/// Reads a file of any known format, and never changes it. Throws Error with one line for the user.
Trace loadTrace(const std::filesystem::path& path);

/// The same for one or more files, which form one trace.
Trace loadTrace(const std::vector<TraceSource>& sources);

}  // namespace slicescope
