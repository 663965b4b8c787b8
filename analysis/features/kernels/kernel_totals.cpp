#include "analysis/features/kernels/kernel_totals.h"

#include <unordered_map>

#include "analysis/model/statistics.h"

namespace slicescope {
namespace {

void addGpuProcess(const Trace& trace, const GpuProcessSharing& sharing, GpuProcessId id, Span range,
                   std::vector<KernelTotal>& totals) {
    const auto all = trace.gpuProcess(id).kernels();
    const auto kernels = startingIn(all, range);
    std::unordered_map<StringId, std::size_t> rowOf;
    SpanSet::Cursor held(sharing.held);
    for (const Kernel& kernel : kernels) {
        const StringId name = trace.launchOf(kernel).name;
        const auto [entry, isNew] = rowOf.try_emplace(name, totals.size());
        const Span span = spanOf(kernel);
        KernelTotal& row =
            isNew ? totals.emplace_back(KernelTotal{.gpuProcess = id, .name = name, .longest = span})
                  : totals[entry->second];
        ++row.count;
        row.preempted += sharing.flags[&kernel - all.data()].preempted ? 1 : 0;
        row.total += span.length();
        row.onGpu += held.coverage(span);
        row.longest = span.length() > row.longest.length() ? span : row.longest;
    }
    std::unordered_map<StringId, std::vector<Nanos>> durations;
    for (const auto& [name, row] : rowOf) {
        durations[name].reserve(totals[row].count);
    }
    for (const Kernel& kernel : kernels) {
        durations[trace.launchOf(kernel).name].push_back(kernel.end - kernel.start);
    }
    for (const auto& [name, row] : rowOf) {
        totals[row].p50 = quantile(durations[name], 0.5);
        totals[row].p99 = quantile(durations[name], 0.99);
    }
}

}  // namespace

std::vector<KernelTotal> totalKernels(const Trace& trace, const Sharing& sharing, Span range) {
    std::vector<KernelTotal> totals;
    for (GpuProcessId id = 0; id < trace.gpuProcesses().size(); ++id) {
        addGpuProcess(trace, sharing.of(id), id, range, totals);
    }
    std::ranges::stable_sort(totals, std::greater(), &KernelTotal::total);
    return totals;
}

std::vector<ShapeTotal> totalShapes(const Trace& trace, const Sharing& sharing, Span range) {
    std::vector<ShapeTotal> totals;
    for (GpuProcessId id = 0; id < trace.gpuProcesses().size(); ++id) {
        // Interning the launches again, without their graph nodes, merges those that differ only there.
        Catalog shapes;
        const std::size_t first = totals.size();
        SpanSet::Cursor held(sharing.of(id).held);
        for (const Kernel& kernel : startingIn(trace.gpuProcess(id).kernels(), range)) {
            Launch launch = trace.launchOf(kernel);
            launch.graphNode = 0;
            const std::size_t row = first + shapes.intern(launch);
            if (row == totals.size()) {
                totals.push_back({.gpuProcess = id, .launch = launch, .example = spanOf(kernel)});
            }
            ++totals[row].count;
            totals[row].onGpu += held.coverage(spanOf(kernel));
        }
    }
    std::ranges::stable_sort(totals, std::greater(), &ShapeTotal::onGpu);
    return totals;
}

}  // namespace slicescope
