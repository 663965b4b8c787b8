// --frame and --deadline, which may each name a process: by its pid, or by its name.
#pragma once

#include "analysis/features/frames/frames.h"
#include "analysis/table/analysis.h"

namespace slicescope {

bool goesBy(const Process& process, std::string_view nameOrPid);
std::vector<ProcessId> processesNamed(const Trace& trace, std::string_view text);

struct FrameMarker {
    /// A name or a pid. Empty for every process that has no marker of its own.
    std::string process;
    std::string name;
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

/// The PROCESS of a --frame, which in a running recording may be still to come. Empty if it has none, or if
/// the equals sign belongs to the name of a range.
std::string processInMarker(const Catalog& catalog, const std::string& marker);
/// Notes each process's deadline and frame marker in the catalog, so that whoever reads it finds the same
/// frames late. Unlike a report's options, they need not fit any process.
void noteSettings(const AnalysisOptions& options, Catalog& catalog);

}  // namespace slicescope
