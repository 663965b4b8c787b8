#pragma once

#include "analysis/features/frames/frames.h"

namespace slicescope {

/// What the frames of one series are usually like, and how far one is from that.
class UsualFrame {
public:
    UsualFrame(const Trace& trace, const FrameSeries& series);

    /// With fewer frames, nothing is usual.
    static constexpr std::size_t kLeastFrames = 5;

    /// The median.
    Nanos latency() const { return latency_; }
    /// From one start to the next, if nine in ten are within a quarter of it.
    std::optional<Nanos> step() const { return step_; }
    /// How long after it was due the frame began. 0 for under half a step, and where there is no usual step.
    Nanos lateStartOf(const Frame& frame) const;
    Nanos extraOf(const Frame& frame) const { return lateStartOf(frame) + spanOf(frame).length() - latency_; }
    /// Far beyond the spread of the others, and not just warming up.
    bool isOutlier(const Frame& frame) const;
    /// A few frames of about the median latency.
    std::vector<const Frame*> examples() const;

private:
    const HostProcess& host_;
    const FrameSeries& series_;
    Nanos latency_ = 0;
    /// Between the quartiles.
    Nanos spread_ = 0;
    std::optional<Nanos> step_;
    /// From one frame's end to the next one's start, which is negative for a host that runs ahead.
    Nanos pause_ = 0;
};

}  // namespace slicescope
