#pragma once

#include <optional>
#include <queue>
#include <vector>

#include "analysis/model/trace.h"

namespace slicescope {

/// A kernel's start or end. It proves that the tenant held the GPU at that instant.
struct Edge {
    Nanos time = 0;
    TenantId tenant = 0;
    /// An index into the tenant's kernels.
    std::uint32_t kernel = 0;
    bool isStart = false;
};

/// The edges of several tenants in order of time, ends before starts, without storing them all.
class EdgeStream {
public:
    EdgeStream(const Trace& trace, std::span<const TenantId> tenants);

    std::optional<Edge> next();

private:
    struct Later {
        bool operator()(const Edge& a, const Edge& b) const {
            return std::tie(a.time, a.isStart, a.tenant, a.kernel) >
                   std::tie(b.time, b.isStart, b.tenant, b.kernel);
        }
    };
    void queueStart(TenantId tenant, std::uint32_t kernel);

    const Trace& trace_;
    /// Each tenant's next start, and the ends of all kernels in flight.
    std::priority_queue<Edge, std::vector<Edge>, Later> upcoming_;
};

}  // namespace slicescope
