#pragma once

#include "analysis/model/trace.h"

namespace slicescope {

/// When the process is known to have been recorded: from its first call or GPU work to its last, less its
/// pauses. At other times it may have used the GPU unseen.
SpanSet recordedTimeOf(const Trace& trace, ProcessId process);

}  // namespace slicescope
