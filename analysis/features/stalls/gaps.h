#pragma once

#include <functional>

#include "analysis/features/frames/frames.h"
#include "analysis/features/sharing/sharing_types.h"
#include "analysis/features/stalls/stall_types.h"

namespace slicescope {

/// From the first call or work of the process's process to the last. Empty for a process with no work.
Span extentOf(const Trace& trace, GpuProcessId gpuProcess);

/// Visits, in order, the parts of the process's extent and of the range in which none of its kernels ran.
/// They never overlap, and leave none of that time out.
void forEachGap(const Trace& trace, const Sharing& sharing, GpuProcessId gpuProcess,
                const GpuProcessStalls& stalls, Span range, const std::function<void(const Gap&)>& visit);

}  // namespace slicescope

namespace slicescope::stalls {

/// Whether the process's threads sleep in their syncs: by their context's flag, or else by how late they
/// return.
bool sleepsInSyncs(const Trace& trace, const Sharing& sharing, GpuProcessId id);

}  // namespace slicescope::stalls

namespace slicescope {

/// Takes the frames of all processes.
Rhythm findRhythm(const Trace& trace, GpuProcessId gpuProcess, std::span<const FrameSeries> frames);

}  // namespace slicescope
