#pragma once

#include "analysis/features/frames/frames.h"
#include "analysis/features/memory/memory_types.h"
#include "analysis/features/sharing/sharing_types.h"
#include "analysis/features/stalls/stall_types.h"

namespace slicescope {

struct Deadline {
    Nanos time = 0;
    /// A pid or a name; empty for every process that has no deadline of its own.
    std::string process;
};

struct AnalysisOptions {
    /// A time slice that the user knows, to use instead of an inferred one.
    std::optional<Nanos> slice;
    /// Each is `[PROCESS=]NAME`: the NVTX range or kernel that marks a frame. Otherwise frames are found.
    std::vector<std::string> frames;
    /// Frames that take longer are counted as misses.
    std::vector<Deadline> deadlines;
    /// What keeping one MiB of managed memory coherent adds to a launch and its sync.
    std::optional<Nanos> coherencyCost;
};

/// A trace with all that is worked out once for the whole of it. Reports on any range start here.
struct Analysis {
    Trace trace;
    AnalysisOptions options;
    Sharing sharing;
    std::vector<FrameSeries> frames;
    /// By ProcessId.
    std::vector<ProcessMemory> memory;
    /// By GpuProcessId.
    std::vector<GpuProcessStalls> stalls;
    /// By ProcessId.
    std::vector<std::optional<Nanos>> deadlines;

    /// From the start of its first steady part, on any GPU, to the end of its last, with its jobs on a DLA.
    Span steadyPartOf(ProcessId process) const;
};

/// Throws Error for an absurd slice, or a frame or a process that the trace does not have.
Analysis analyse(Trace trace, AnalysisOptions options = {});

}  // namespace slicescope
