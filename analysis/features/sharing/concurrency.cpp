#include <map>

#include "analysis/features/sharing/edges.h"
#include "analysis/features/sharing/overlaps.h"
#include "analysis/model/machine_times.h"

namespace slicescope {
namespace {

struct Alternations {
    std::int64_t all = 0;
    std::int64_t tooFast = 0;

    /// A stray timestamp must not turn a long time-sliced recording into a concurrent one.
    bool proveConcurrency() const { return tooFast >= 3 && tooFast * 100 >= all; }
};

std::map<std::pair<GpuProcessId, GpuProcessId>, Alternations> countAlternations(
    const Trace& trace, std::span<const GpuProcessId> gpuProcesses) {
    std::map<std::pair<GpuProcessId, GpuProcessId>, Alternations> pairs;
    EdgeStream edges(trace, gpuProcesses);
    std::optional<Edge> previous;
    while (const auto edge = edges.next()) {
        if (previous && previous->gpuProcess != edge->gpuProcess) {
            Alternations& pair = pairs[std::minmax(previous->gpuProcess, edge->gpuProcess)];
            ++pair.all;
            pair.tooFast += edge->time - previous->time < machine::kFasterThanAnySwitch ? 1 : 0;
        }
        previous = edge;
    }
    return pairs;
}

}  // namespace

void groupConcurrentGpuProcesses(const Trace& trace, std::span<const GpuProcessId> gpuProcesses,
                                 Sharing& sharing) {
    const auto join = [&](GpuProcessId a, GpuProcessId b) {
        const auto [kept, merged] = std::minmax({sharing.of(a).group, sharing.of(b).group});
        for (const GpuProcessId id : gpuProcesses) {
            GpuProcessId& group = sharing.of(id).group;
            group = group == merged ? kept : group;
        }
    };
    std::vector<GpuProcessId> clients;
    std::vector<GpuProcessId> undecided;
    for (const GpuProcessId id : gpuProcesses) {
        sharing.of(id).group = id;
        const std::optional<bool> mps = trace.catalog().fact(trace.processOf(id), facts::kMps);
        if (mps == true) {
            clients.push_back(id);
        }
        if (mps != false && sharing.of(id).source != Source::Measured) {
            undecided.push_back(id);
        }
    }
    for (const GpuProcessId client : clients) {
        join(clients.front(), client);
    }
    if (undecided.size() < 2) {
        return;
    }
    for (const auto& [pair, alternations] : countAlternations(trace, undecided)) {
        if (alternations.proveConcurrency()) {
            join(pair.first, pair.second);
        }
    }
}

}  // namespace slicescope
