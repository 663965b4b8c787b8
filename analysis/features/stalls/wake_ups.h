#pragma once

#include "analysis/features/sharing/sharing_types.h"

namespace slicescope::stalls {

/// Whether the process's threads sleep in their syncs: by their context's flag, or else by how late they
/// return.
bool sleepsInSyncs(const Trace& trace, const Sharing& sharing, GpuProcessId id);

}  // namespace slicescope::stalls
