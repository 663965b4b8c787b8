#include "analysis/sharing/edges.h"

namespace slicescope {

EdgeStream::EdgeStream(const Trace& trace, std::span<const TenantId> tenants) : trace_(trace) {
    for (const TenantId tenant : tenants) {
        queueStart(tenant, 0);
    }
}

void EdgeStream::queueStart(TenantId tenant, std::uint32_t kernel) {
    if (const auto kernels = trace_.tenant(tenant).kernels(); kernel < kernels.size()) {
        upcoming_.push({kernels[kernel].start, tenant, kernel, true});
    }
}

std::optional<Edge> EdgeStream::next() {
    if (upcoming_.empty()) {
        return std::nullopt;
    }
    const Edge edge = upcoming_.top();
    upcoming_.pop();
    if (edge.isStart) {
        upcoming_.push(
            {trace_.tenant(edge.tenant).kernels()[edge.kernel].end, edge.tenant, edge.kernel, false});
        queueStart(edge.tenant, edge.kernel + 1);
    }
    return edge;
}

}  // namespace slicescope
