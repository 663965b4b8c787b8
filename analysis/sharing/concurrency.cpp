#include "analysis/sharing/concurrency.h"

#include <map>

#include "analysis/sharing/edges.h"

namespace slicescope {
namespace {

/// Far below any context switch: on H100 and H200, edges of time-sliced processes are never closer
/// than 139 µs.
constexpr Nanos kFasterThanAnySwitch = 10'000;

struct HandOvers {
    std::int64_t all = 0;
    std::int64_t tooFast = 0;

    /// A stray timestamp must not turn a long time-sliced recording into a concurrent one.
    bool proveConcurrency() const { return tooFast >= 3 && tooFast * 100 >= all; }
};

std::map<std::pair<TenantId, TenantId>, HandOvers> countHandOvers(const Trace& trace,
                                                                  std::span<const TenantId> tenants) {
    std::map<std::pair<TenantId, TenantId>, HandOvers> pairs;
    EdgeStream edges(trace, tenants);
    std::optional<Edge> previous;
    while (const auto edge = edges.next()) {
        if (previous && previous->tenant != edge->tenant) {
            HandOvers& pair = pairs[std::minmax(previous->tenant, edge->tenant)];
            ++pair.all;
            pair.tooFast += edge->time - previous->time < kFasterThanAnySwitch ? 1 : 0;
        }
        previous = edge;
    }
    return pairs;
}

}  // namespace

void groupConcurrentTenants(const Trace& trace, std::span<const TenantId> tenants, Sharing& sharing) {
    const auto join = [&](TenantId a, TenantId b) {
        const auto [kept, merged] = std::minmax({sharing.tenants[a].group, sharing.tenants[b].group});
        for (const TenantId id : tenants) {
            TenantId& group = sharing.tenants[id].group;
            group = group == merged ? kept : group;
        }
    };
    std::vector<TenantId> clients;
    std::vector<TenantId> undecided;
    for (const TenantId id : tenants) {
        sharing.tenants[id].group = id;
        const std::string mps = trace.catalog().fact(trace.tenant(id).process(), "mps");
        if (mps == "yes") {
            clients.push_back(id);
        }
        if (mps != "no" && sharing.tenants[id].source != Source::Measured) {
            undecided.push_back(id);
        }
    }
    for (const TenantId client : clients) {
        join(clients.front(), client);
    }
    if (undecided.size() < 2) {
        return;
    }
    for (const auto& [pair, handOvers] : countHandOvers(trace, undecided)) {
        if (handOvers.proveConcurrency()) {
            join(pair.first, pair.second);
        }
    }
}

}  // namespace slicescope
