#include "analysis/features/sharing/inference/stages.h"

namespace slicescope::inference {

std::vector<Edge> findLooseEdges(const Trace& trace, std::span<const GpuProcessId> gpuProcesses,
                                 std::span<const TurnCopy> copies, const Sharing& sharing) {
    std::vector<Edge> edges;
    const auto add = [&](GpuProcessId id, Span span) {
        if (!span.empty()) {
            edges.push_back({span.start, id, kNone, true});
            edges.push_back({span.end, id, kNone, false});
        }
    };
    for (const TurnCopy& copy : copies) {
        if (sharing.of(copy.gpuProcess).sourceAt(copy.start) != Source::Measured) {
            add(copy.gpuProcess, spanOf(copy));
        }
    }
    for (const GpuProcessId id : gpuProcesses) {
        const SpanSet& unrecorded = sharing.of(id).unrecorded;
        const auto addUnrecorded = [&](Span busy) {
            for (const Span& hole : touching(unrecorded.spans(), busy)) {
                add(id, busy.clippedTo(hole));
            }
        };
        if (!unrecorded.empty()) {
            const auto kernels =
                startingBefore(trace.gpuProcess(id).kernels(), unrecorded.spans().back().end);
            std::ranges::for_each(kernels, addUnrecorded, spanOf<Kernel>);
        }
    }
    std::ranges::sort(edges, {},
                      [](const Edge& edge) { return std::tie(edge.time, edge.isStart, edge.gpuProcess); });
    return edges;
}

}  // namespace slicescope::inference
