#include "analysis/sharing/edges.h"

#include "collector/events/progress.h"

namespace slicescope {

EdgeStream::EdgeStream(const Trace& trace, std::span<const TenantId> tenants) : trace_(trace) {
    for (const TenantId tenant : tenants) {
        if (const auto kernels = trace.tenant(tenant).kernels(); !kernels.empty()) {
            queue({{kernels.front().start, tenant, 0, true}});
        }
    }
    takeFromQueue();
}

void EdgeStream::queue(const Upcoming& edge) { upcoming_.push(edge); }

void EdgeStream::takeFromQueue() {
    checkCancelled();
    hasHead_ = !upcoming_.empty();
    if (hasHead_) {
        head_ = upcoming_.top();
        upcoming_.pop();
    }
}

}  // namespace slicescope
