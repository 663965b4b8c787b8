#pragma once

#include "analysis/features/frames/frames.h"

namespace slicescope::frames {

/// Takes a series whose frames are timed, and sets its warm-up, its periods and its pace.
void measurePeriods(const HostProcess& host, FrameSeries& series);

}  // namespace slicescope::frames
