#pragma once

#include <optional>
#include <string>

#include "analysis/model/trace.h"

namespace slicescope {

/// A user's note on a stretch of a trace.
struct Bookmark {
    /// Counted from the trace's start.
    Span span;
    /// Of the event that it marks, if any.
    std::optional<std::int64_t> pid;
    /// Safe to print.
    std::string note;

    /// Without a pid, that of the trace's only process. Otherwise kNone.
    ProcessId processIn(const Trace& trace) const {
        const std::vector<Process>& processes = trace.catalog().processes();
        if (const auto found = std::ranges::find(processes, pid.value_or(-1), &Process::pid);
            found != processes.end()) {
            return ProcessId(found - processes.begin());
        }
        return trace.gpuProcesses().size() == 1 ? trace.gpuProcesses()[0].process() : ProcessId(kNone);
    }

    bool operator==(const Bookmark&) const = default;
};

}  // namespace slicescope
