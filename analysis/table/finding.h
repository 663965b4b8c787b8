#pragma once

#include <string>

#include "analysis/model/trace.h"

namespace slicescope {

/// A figure of the table of frames, and an estimate of it with a cause remedied.
struct FrameEstimate {
    Nanos now = 0;
    Nanos fixed = 0;
    std::string series;
    /// The median latency, which is what a paced program would gain; otherwise the period.
    bool isLatency = false;
};

struct Finding {
    std::string id;
    /// kNone if the trace does not tell whose it is.
    ProcessId process = kNone;
    /// How much sooner the steady part would have ended without it.
    Nanos cost = 0;
    Span worst;
    std::string message;
    std::string advice;
    std::optional<FrameEstimate> frames;
    /// Set where each GPU of a process may show the same cause.
    GpuProcessId gpuProcess = kNone;
    /// The message lacks the cost, which is added once no time is charged twice.
    bool awaitsCost = false;
    /// Such as "If it was working", where the cost rests on something that the trace does not show.
    std::string_view premise;
    /// Otherwise it is a danger to come, and has no cost.
    bool costsTime = true;
};

}  // namespace slicescope
