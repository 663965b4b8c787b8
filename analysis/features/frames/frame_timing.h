#pragma once

#include "analysis/features/frames/draft.h"
#include "analysis/features/frames/frames.h"
#include "analysis/features/frames/work.h"

namespace slicescope::frames {

/// Works out where the time of one process's frames went.
class FrameTimer {
public:
    FrameTimer(const WorkList& list, const Sharing& sharing, GpuProcessId gpuProcess);

    /// Gives the series its frames, sorted by start.
    void time(std::span<const Draft> drafts, FrameSeries& series) const;

private:
    struct Issued;

    Issued gather(const Draft& draft) const;
    Frame split(const Issued& frame) const;

    const WorkList& list_;
    const SpanSet& held_;
    SpanSet lost_;
};

/// Takes a series whose frames are timed, and sets its warm-up, its periods and its pace.
void measurePeriods(const Trace& trace, FrameSeries& series);

}  // namespace slicescope::frames
