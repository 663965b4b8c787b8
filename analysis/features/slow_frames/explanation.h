#pragma once

#include "analysis/features/slow_frames/frame_account.h"
#include "analysis/features/slow_frames/usual_frame.h"

namespace slicescope {

/// How much more of a frame's time than usual went to one thing. It may be negative.
struct FramePart {
    SlowCause cause = SlowCause::Other;
    /// Safe to print, and empty if the trace has no name for it.
    std::string subject;
    Nanos time = 0;
    /// It stands for lesser ones of its cause too.
    bool hasOthers = false;
    /// Such as the rival's kernel, or by how much the work grew.
    std::string detail;

    /// Such as `lost to train.py 1691, mostly its gemm`. It reads on from a duration.
    std::string phrase() const;
};

/// How one frame differs from the usual one of its series.
struct FrameExplanation {
    Nanos lateStart = 0;
    Nanos usual = 0;
    /// Its late start and its latency, less the usual latency. The parts add up to it.
    Nanos extra = 0;
    /// The largest first.
    std::vector<FramePart> parts;
    /// The cause whose parts are most together, and the subject of its largest.
    SlowCause cause = SlowCause::Usual;
    std::string subject;

    /// Such as `38.0 ms lost to train.py 1691; 2.10 ms in a slower kernel, conv`.
    std::string words() const;
};

const UsualFrame& usualFrameOf(const Analysis& analysis, const FrameSeries& series);
/// Takes a series of framesOf(), and one of its frames.
FrameExplanation explain(const Analysis& analysis, const FrameSeries& series, const Frame& frame);

}  // namespace slicescope
