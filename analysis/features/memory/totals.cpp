#include "analysis/features/memory/totals.h"

#include <array>

#include "analysis/features/memory/allocations.h"
#include "analysis/features/memory/managed_memory.h"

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

std::vector<TransferTotal> totalTransfers(const Trace& trace, Span range) {
    std::vector<TransferTotal> totals;
    for (GpuProcessId gpuProcess = 0; gpuProcess < trace.gpuProcesses().size(); ++gpuProcess) {
        std::array<TransferTotal, static_cast<std::size_t>(TransferKind::Memset) + 1> byKind{};
        for (const Transfer& transfer : startingIn(trace.gpuProcess(gpuProcess).transfers(), range)) {
            TransferTotal& sum = byKind.at(static_cast<std::size_t>(transfer.kind));
            const Span span = spanOf(transfer);
            sum = {gpuProcess,
                   transfer.kind,
                   sum.count + 1,
                   sum.bytes + transfer.bytes,
                   sum.total + span.length(),
                   span.length() >= sum.longest.length() ? span : sum.longest};
        }
        std::ranges::copy_if(byKind, std::back_inserter(totals),
                             [](const auto& sum) { return sum.count > 0; });
    }
    return totals;
}

}  // namespace slicescope
