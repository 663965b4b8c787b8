#pragma once

#include "analysis/sharing/sharing_types.h"

namespace slicescope {

/// Sets `group` for one GPU's tenants. Processes count as running together, as under MPS, only on
/// evidence: the driver said so, or their kernel edges lie closer together than any switch allows.
/// Tenants with switch records of their own are known to take turns.
void groupConcurrentTenants(const Trace& trace, std::span<const TenantId> tenants, Sharing& sharing);

}  // namespace slicescope
