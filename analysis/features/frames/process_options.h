// --frame and --deadline, which may each name a process: by its pid, or by its name.
#pragma once

#include "analysis/features/frames/frames.h"
#include "analysis/table/analysis.h"

namespace slicescope {

/// Those with that name or pid.
std::vector<ProcessId> processesNamed(const Trace& trace, std::string_view text);

struct FrameMarker {
    std::string name;
    /// Empty for every process that has no marker of its own.
    std::vector<ProcessId> processes;
};

/// A range's name may hold an equals sign, so what precedes one counts only if it names a process.
std::vector<FrameMarker> frameMarkersOf(const Trace& trace, std::span<const std::string> texts);
/// By ProcessId; empty where frames are to be found.
std::vector<std::string> namesByProcess(const Trace& trace, std::span<const FrameMarker> markers);
/// Throws Error for a marker that gave no frame.
void checkMarkersWereFound(const Trace& trace, std::span<const FrameMarker> markers,
                           std::span<const FrameSeries> frames);

/// By ProcessId. Throws Error for a process that the trace does not have.
std::vector<std::optional<Nanos>> deadlinesByProcess(const Trace& trace, std::span<const Deadline> deadlines);

}  // namespace slicescope
