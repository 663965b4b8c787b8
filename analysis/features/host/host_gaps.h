#pragma once

#include "analysis/features/host/call_origins.h"
#include "analysis/features/host/time_splitter.h"
#include "analysis/features/stalls/stall_types.h"
#include "analysis/table/scope.h"

namespace slicescope::host {

/// What the launching thread did while one process's GPU waited for it.
struct HostGaps {
    /// For the causes in which the thread has a part, up to the end of the launch. Empty for a process of
    /// whose threads the trace has nothing.
    std::map<GapCause, Split> byCause;
    /// When the host was late.
    SpanSet late;

    const Split& of(GapCause cause) const;
    /// Of all causes but headroom.
    Nanos timeIn(ThreadState state) const;
};

inline Origin originOf(const Analysis& analysis, const Share& share) {
    return callOriginsOf(analysis).at(share.thread, share.longest.start, share.stack);
}

/// By GpuProcessId.
const std::vector<HostGaps>& hostGapsOf(const Scope& scope);

}  // namespace slicescope::host
