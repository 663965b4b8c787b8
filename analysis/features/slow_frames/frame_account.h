#pragma once

#include <map>

#include "analysis/features/frames/frames.h"
#include "analysis/table/analysis.h"

namespace slicescope {

/// Where a frame's time can go. The last four only arise when two frames are compared.
enum class SlowCause : std::uint8_t {
    Rival,
    Host,
    Input,
    Preempted,
    Gil,
    Call,
    Memory,
    Copy,
    Backlog,
    Dispatch,
    SlowerKernel,
    MoreWork,
    Clock,
    Other,
    /// It is late, and no slower than the others.
    Usual,
};

template <>
inline constexpr std::array kNames<SlowCause>{"rival",         "host",      "input", "preempted", "gil",
                                              "call",          "memory",    "copy",  "backlog",   "dispatch",
                                              "slower_kernel", "more_work", "clock", "other",     "usual"};

/// One frame's time by cause and by subject, such as a kernel's name or a line of code. Each instant counts
/// once. Texts are safe to print, and a subject is empty where the trace has no name for it.
struct FrameAccount {
    struct Entry {
        double time = 0;
        /// The threads of kernels, or the bytes of copies.
        double amount = 0;
    };

    std::map<std::pair<SlowCause, std::string>, Entry> entries;
    /// By subject: a rival's time by its kernels, and a function's by its lines.
    std::map<std::string, std::map<std::string, double>> details;
    /// In Hz, if it was sampled.
    std::optional<double> clock;
};

/// From `start`, which may be before the frame's own, to its end.
FrameAccount accountFor(const Analysis& analysis, const FrameSeries& series, const Frame& frame, Nanos start);

/// What the thread of the process's last call did in that time, or with no calls, its main thread.
FrameAccount accountForHost(const Analysis& analysis, ProcessId process, Span span);

}  // namespace slicescope
