#include "analysis/features/memory/allocations.h"
#include "analysis/features/memory/managed_memory.h"
#include "analysis/features/memory/totals.h"

namespace slicescope {

std::vector<CounterTotal> totalCounters(const Trace& trace, ProcessId process, Span range) {
    const GpuId soleGpu = soleGpuOf(trace, process);
    std::map<std::pair<GpuId, MemoryEvent::Kind>, CounterTotal> sums;
    for (const MemoryEvent& event : startingIn(trace.host(process).memoryEvents(), range)) {
        if (!isCounter(event.kind)) {
            continue;
        }
        const GpuId gpu = event.gpu == kNone ? soleGpu : event.gpu;
        const Span span = spanOf(event);
        const std::int64_t bytes = amountOf(event);
        const CounterTotal first{.gpu = gpu, .kind = event.kind, .leastBytes = bytes, .longest = span};
        CounterTotal& sum = sums.try_emplace({gpu, event.kind}, first).first->second;
        ++sum.count;
        sum.bytes += bytes;
        sum.leastBytes = std::min(sum.leastBytes, bytes);
        sum.mostBytes = std::max(sum.mostBytes, bytes);
        sum.total += span.length();
        sum.longest = span.length() > sum.longest.length() ? span : sum.longest;
    }
    std::vector<CounterTotal> totals;
    totals.reserve(sums.size());
    for (const auto& [key, sum] : sums) {
        totals.push_back(sum);
    }
    return totals;
}

}  // namespace slicescope
