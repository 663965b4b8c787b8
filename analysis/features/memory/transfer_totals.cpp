#include <array>

#include "analysis/features/memory/totals.h"

namespace slicescope {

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
