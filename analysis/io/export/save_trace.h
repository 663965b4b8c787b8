#pragma once

#include "analysis/io/export/cut.h"
#include "analysis/io/export/output.h"

namespace slicescope {

/// Writes a .sscope file, whole or not at all. That of a whole trace gives the same reports as the trace.
void saveTrace(const Cut& cut, const Output& output);

}  // namespace slicescope
