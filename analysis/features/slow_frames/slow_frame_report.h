#pragma once

#include "analysis/features/slow_frames/explanation.h"
#include "analysis/table/feature.h"

namespace slicescope {

struct SlowFrame {
    const FrameSeries* series = nullptr;
    const Frame* frame = nullptr;
    /// Over its deadline.
    bool isLate = false;
    FrameExplanation why;

    /// With its late start.
    Span span() const { return {frame->start - why.lateStart, frame->end}; }
};

struct SlowFrames {
    /// The one with the most extra time first.
    std::vector<SlowFrame> explained;
    /// The less slow ones, where there are too many.
    std::int64_t leftOut = 0;
};

/// Those that start in the range, and miss their deadline or are outliers.
const SlowFrames& slowFramesOf(const Scope& scope);

/// Its time, its latency against the usual one, and its largest parts, in whole sentences.
std::string describeSlowFrame(const Scope& scope, const SlowFrame& slow);

/// For a stretch that `watch` saved: why, and what explains it.
std::vector<std::string> describeIncident(const Scope& scope);

extern const TableSpec kSlowCausesTable;
extern const TableSpec kSlowFramesTable;

}  // namespace slicescope
