#pragma once

#include <vector>

#include "analysis/model/trace.h"

namespace slicescope {

struct TransferTotal {
    GpuProcessId gpuProcess = 0;
    TransferKind kind = TransferKind::Unknown;
    std::int64_t count = 0;
    std::int64_t bytes = 0;
    Nanos total = 0;
    Span longest;
};

/// Sums the transfers that start in the range, by process and kind.
std::vector<TransferTotal> totalTransfers(const Trace& trace, Span range);

}  // namespace slicescope
