#pragma once

#include "analysis/frames/frames.h"
#include "analysis/memory/memory_types.h"
#include "analysis/sharing/sharing_types.h"
#include "analysis/stalls/stall_types.h"

namespace slicescope {

struct AnalysisOptions {
    /// A time slice that the user knows, to use instead of an inferred one.
    std::optional<Nanos> slice;
    /// The NVTX range or kernel that marks a frame; found automatically if empty.
    std::string frameName;
    /// Frames that take longer are counted as misses.
    std::optional<Nanos> deadline;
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
    /// By TenantId.
    std::vector<TenantStalls> stalls;
};

/// Throws Error for an absurd slice, or a frame name that the trace does not have.
Analysis analyse(Trace trace, AnalysisOptions options = {});

}  // namespace slicescope
