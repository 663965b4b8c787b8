#pragma once

#include <memory>
#include <string>

#include "analysis/model/trace.h"

namespace slicescope {

namespace what_if {
struct Remedy;
}

/// In a finding's message, these stand for its cost, such as `848 ms, 77% of its run`, and for the sentence
/// on what its frames would gain. No name that is safe to print has them.
inline constexpr std::string_view kCostMark = "\1";
inline constexpr std::string_view kGainMark = "\2";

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
    /// How much sooner the steady part would have ended without it. With a remedy, a finder gives the time
    /// for which the flaw showed, and the model replaces that.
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
    /// It needs `gpuProcess`.
    std::shared_ptr<const what_if::Remedy> remedy;
    /// The remedy in a few words, where more can be said than for any finding of its id.
    std::string briefRemedy;
};

}  // namespace slicescope
