#pragma once

#include "analysis/features/host/call_origins.h"
#include "analysis/table/scope.h"

namespace slicescope::host {

/// The work of one name that one process launched from one place.
struct Launched {
    ProcessId process = 0;
    Origin origin;
    FunctionId function = 0;
    /// The kernel's name; 0 for a copy or a memset.
    StringId kernel = 0;
    std::int64_t count = 0;
    Nanos time = 0;
    Span longest;
};

/// Of the work that starts in the range, in the processes that have any stacks. Work whose call has none is
/// there too, so that the times add up.
const std::vector<Launched>& launchedOf(const Scope& scope);

}  // namespace slicescope::host
