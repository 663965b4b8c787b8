#pragma once

#include "analysis/features/sharing/sharing_types.h"

namespace slicescope::stalls {

/// A thread that spins notices the end of the GPU's work in under this.
inline constexpr Nanos kLateAfterSleep = 30'000;
/// One that is not known to sleep may also be this slow for other reasons, such as a slow core.
inline constexpr Nanos kLateWhileSpinning = 100'000;

/// Whether the process's threads sleep in their syncs: by their context's flag, or else by how late they
/// return.
bool sleepsInSyncs(const Trace& trace, const Sharing& sharing, GpuProcessId id);

}  // namespace slicescope::stalls
