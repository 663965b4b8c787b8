#pragma once

#include <filesystem>
#include <optional>

#include "analysis/model/trace.h"

namespace slicescope {

// Parts of a long .sscope file, read without the rest. Each gives nothing for another kind of file, for one
// without an index, and where the whole would cost about as much. They throw Error or Cancelled.

/// Its first half a million events or so, with a problem that says so.
std::optional<Trace> loadFirstPart(const std::filesystem::path& path);

/// All that a Cut between those times from the trace's start needs, with the span of the whole. It is fit for
/// nothing else.
std::optional<Trace> loadAround(const std::filesystem::path& path, Span fromStart);

}  // namespace slicescope
