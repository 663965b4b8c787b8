#pragma once

#include "analysis/features/sharing/sharing_types.h"

namespace slicescope {

/// Sets `group` for one GPU's processes. Processes count as running together, as under MPS, only on
/// evidence: the driver said so, or their kernel edges lie closer together than any switch allows.
/// Processes with switch records of their own are known to take turns.
void groupConcurrentGpuProcesses(const Trace& trace, std::span<const GpuProcessId> gpuProcesses,
                                 Sharing& sharing);

}  // namespace slicescope
