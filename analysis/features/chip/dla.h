#pragma once

#include <optional>
#include <vector>

#include "analysis/model/trace.h"

namespace slicescope {

/// What one process ran on one DLA core.
struct DlaUse {
    /// kNone if unknown.
    ProcessId process = kNone;
    StringId engine = 0;
    /// Sorted by start, and never empty.
    std::vector<Job> jobs;

    /// From its first submission to its last end.
    Span span() const;
    Nanos runTime() const;
    Nanos medianRun() const;
    /// From submission to start, summed. Empty if no submission is known.
    std::optional<Nanos> queueTime() const;
};

/// Of the jobs that start in the range, ordered by engine and process.
std::vector<DlaUse> findDlaUses(const Trace& trace, Span range);

/// What a process lost because others had its DLA core.
struct DlaWait {
    std::int64_t jobs = 0;
    Nanos total = 0;
    /// Among the jobs that waited.
    Nanos typical = 0;
    Span longest;
    /// The process that it waited for most.
    ProcessId rival = kNone;
    /// Otherwise it is estimated from the order of jobs.
    bool measured = true;
};

/// `victim` is one of `uses`.
DlaWait measureDlaWait(const std::vector<DlaUse>& uses, const DlaUse& victim);

}  // namespace slicescope
