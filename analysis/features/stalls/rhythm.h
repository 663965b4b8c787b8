#pragma once

#include "analysis/features/frames/frames.h"
#include "analysis/features/stalls/stall_types.h"

namespace slicescope {

/// Takes the frames of all processes.
Rhythm findRhythm(const Trace& trace, GpuProcessId gpuProcess, std::span<const FrameSeries> frames);

}  // namespace slicescope
