#pragma once

#include "analysis/features/sharing/sharing_types.h"

namespace slicescope {

/// Uses switch records for the processes that have them, and kernel times for the rest. A given slice
/// takes the place of an inferred one, but not of a measured one.
Sharing analyseSharing(const Trace& trace, std::optional<Nanos> givenSlice = std::nullopt);

}  // namespace slicescope
