#pragma once

#include "analysis/features/sharing/switch_records.h"

namespace slicescope {

/// Sets the time slice of one GPU, and of each of its processes, from recorded stays that were cut
/// at the end of their first grant.
void measureTimeSlice(const Trace& trace, GpuId gpu, std::span<const RecordedStay> stays, Sharing& sharing);

}  // namespace slicescope
