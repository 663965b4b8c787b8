#pragma once

#include "analysis/table/scope.h"

namespace slicescope {

/// Paragraphs on why the GPU waited, and on how the streams worked together.
std::vector<std::string> describeStalls(const Scope& scope);

}  // namespace slicescope
