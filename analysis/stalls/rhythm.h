#pragma once

#include "analysis/frames/frames.h"
#include "analysis/stalls/stall_types.h"

namespace slicescope {

/// Takes the frames of all tenants.
Rhythm findRhythm(const Trace& trace, TenantId tenant, std::span<const FrameSeries> frames);

}  // namespace slicescope
