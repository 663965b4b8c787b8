#pragma once

#include <functional>

#include "analysis/sharing/sharing_types.h"
#include "analysis/stalls/stall_types.h"

namespace slicescope {

/// From the first call or work of the tenant's process to the last. Empty for a tenant with no work.
Span extentOf(const Trace& trace, TenantId tenant);

/// Visits, in order, the parts of the tenant's extent and of the range in which none of its kernels ran.
/// They never overlap, and leave none of that time out.
void forEachGap(const Trace& trace, const Sharing& sharing, TenantId tenant, const TenantStalls& stalls,
                Span range, const std::function<void(const Gap&)>& visit);

}  // namespace slicescope
