#pragma once

#include "analysis/sharing/sharing_types.h"

namespace slicescope {

/// Uses switch records for the tenants that have them, and kernel times for the rest.
Sharing analyseSharing(const Trace& trace);

}  // namespace slicescope
