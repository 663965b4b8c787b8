#pragma once

#include <string>

#include "analysis/io/export/saving.h"
#include "analysis/io/load/load_trace.h"

namespace slicescope {

/// What `report` and `export` share: which files, which part of them, and where the result goes.
struct TraceArguments {
    std::vector<std::string> files;
    /// Each is `FILE=T`.
    std::vector<std::string> offsets;
    std::optional<Nanos> interval;
    /// Made from the three above.
    std::vector<TraceSource> sources;
    /// From the trace's start.
    std::optional<Nanos> from;
    std::optional<Nanos> to;
    std::vector<std::int64_t> pids;
    std::string output;
    bool force = false;

    Destination destination() const;
    /// These two throw Error if the trace has no such time, or no such pid. No processes stand for all.
    Span rangeIn(const Trace& trace) const;
    std::vector<ProcessId> processesIn(const Trace& trace) const;
};

}  // namespace slicescope
