#pragma once

#include "analysis/model/trace.h"

namespace slicescope {

/// Each pause of the process, from the last end of its recorded work within it. None is left empty.
SpanSet findPausesOnGpu(const Trace& trace, ProcessId process);

}  // namespace slicescope
