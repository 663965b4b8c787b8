#pragma once

#include "analysis/model/trace.h"
#include "analysis/table/table.h"

namespace slicescope {

/// A process whose events are still arriving.
struct Watched {
    ProcessId process = 0;
    /// When its recording began.
    Nanos since = 0;
    /// Work that it launched from then on may not have arrived. 0 if all has.
    Nanos withheldSince = 0;
    /// So may any that is newer than its newest kernel.
    bool isBehind = false;
};

/// Up to when all its work has arrived, if not up to `end`.
Nanos arrivedUntil(const Trace& trace, const Watched& watched, Nanos end);

/// Events take a few flush periods to arrive.
inline constexpr Nanos kLiveLag = 300'000'000;
/// How far before `end` liveTable() may look.
inline constexpr Nanos kLiveHistory = 3'000'000'000;

/// What each process did in the second before `end`, or in the latest second that has arrived whole.
/// One row for each process and GPU, the busiest first.
Table liveTable(const Trace& trace, const std::vector<Watched>& watched, Nanos end);

}  // namespace slicescope
