#pragma once

#include "analysis/table/scope.h"

namespace slicescope {

/// Paragraphs on inferences, layers, DLA jobs, counters and energy. None if the range has none of these.
std::vector<std::string> describeChip(const Scope& scope);

}  // namespace slicescope
