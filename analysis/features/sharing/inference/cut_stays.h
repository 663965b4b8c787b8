#pragma once

#include "analysis/features/sharing/inference/usual_durations.h"

namespace slicescope::inference {

/// One stay of a group that was cut with work left, as far as its kernel edges show it. The time for
/// which its kernels ran is `seen.length()`, plus up to `mostBefore`, plus up to `mostAfter`.
struct CutStay {
    /// From its first edge to its last.
    Span seen;
    Nanos mostBefore = 0;
    Nanos mostAfter = 0;
    /// From its last edge to the group's next.
    Nanos silence = 0;
    /// Of the kernel that was cut: the part of the silence that was spent running. A nanosecond if the
    /// cut fell between two kernels.
    Usual cutKernel;
    /// From its arrival to the next group's, where switches show both.
    std::optional<Nanos> turn;

    Nanos least() const { return seen.length(); }
    Nanos most() const { return seen.length() + mostBefore + mostAfter; }
    Span silentSpan() const { return {seen.end, seen.end + silence}; }
};

struct CutStays {
    /// By group, in order of time.
    std::vector<std::vector<CutStay>> byGroup;
    /// Stays ended between two queued kernels far more often than the time between kernels explains.
    /// The GPU then lets a thread block finish first, and stays overrun by varying amounts.
    bool waitsForBlocks = false;
};

CutStays findCutStays(const Evidence& evidence, const SwitchGaps& switchGaps, const UsualDurations& usual);

}  // namespace slicescope::inference
