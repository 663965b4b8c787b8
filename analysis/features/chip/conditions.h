#pragma once

#include <optional>

#include "analysis/features/sharing/sharing_types.h"

// States of the chip in which a GPU's kernels may run slower.
namespace slicescope {

struct Condition {
    /// When it clearly held, and when it clearly did not. Other times are in neither.
    SpanSet during;
    SpanSet outside;
    /// The counter that shows it; kNone if jobs or several counters do.
    CounterId counter = kNone;
};

/// The GPU's clock fell while the process had work. A clock that is still rising from idle did not.
Condition lowClock(const Trace& trace, const Sharing& sharing, GpuProcessId gpuProcess, Span range);

/// From the DLAs' jobs, or else their load. That a DLA is powered counts for nothing.
Condition busyDla(const Trace& trace, Span range);

Condition highEmcLoad(const Trace& trace, GpuId gpu, Span range);

/// In the counter's unit. Empty if it was not sampled then.
std::optional<double> meanOver(const Trace& trace, CounterId counter, const SpanSet& times);

/// The counters of this quantity that are about the GPU, or about the chip that it is part of.
std::vector<CounterId> countersFor(const Trace& trace, Quantity quantity, GpuId gpu);

}  // namespace slicescope
