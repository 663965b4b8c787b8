#pragma once

#include "analysis/features/ranges/attribution.h"
#include "analysis/features/sharing/sharing_types.h"

namespace slicescope {

/// Of a node or a name. But for `selfGpu`, the figures of work include the ranges within.
struct RangeTotal {
    std::int64_t count = 0;
    Nanos host = 0;
    std::int64_t kernels = 0;
    Nanos gpu = 0;
    Nanos selfGpu = 0;
    Nanos onGpu = 0;
    /// The part of `gpu` that graphs ran.
    Nanos inGraphs = 0;
    /// Memsets too.
    std::int64_t copies = 0;
    Nanos copying = 0;
    /// None of the process's kernels ran, and the next was not yet launched, or was launched from here.
    Nanos idle = 0;
    /// Its longest stretch on the host, or with none its longest kernel.
    Span longest;

    bool isEmpty() const { return count == 0 && kernels == 0 && copies == 0 && idle == 0; }
};

/// For the ranges and the work of one process that start within a span.
struct RangeTotals {
    /// By NodeId. The root has all work, and as its own that outside any range.
    std::vector<RangeTotal> nodes;
    /// The kernels of graphs, by how their captures are known.
    std::int64_t captured = 0;
    std::int64_t inOrder = 0;
    std::int64_t unseen = 0;
};

RangeTotals totalRanges(const Trace& trace, const Sharing& sharing, ProcessId process,
                        const Attribution& attribution, Span span);

/// By the index of a name, and of a label.
std::vector<RangeTotal> sumByName(const Attribution& attribution, const RangeTotals& totals);
std::vector<RangeTotal> sumByLabel(const Attribution& attribution, const RangeTotals& totals);

}  // namespace slicescope
