#pragma once

#include <optional>

#include "analysis/features/sharing/sharing_types.h"
#include "analysis/model/trace.h"

// A counter is taken to change linearly from one sample to the next, except across a break.
namespace slicescope {

/// Whether sampling had stopped between the sample at this index and the next.
bool breaksAfter(const Readings& samples, std::size_t index);

struct Integral {
    /// The counter's unit times nanoseconds.
    double area = 0;
    /// How much of the range lies between samples.
    Nanos covered = 0;
};

Integral integrate(const Readings& samples, Span range);

/// In the counter's unit, weighted by time, over the part of the range that its samples cover. Empty if
/// they cover none of it.
std::optional<double> meanOf(const Trace& trace, CounterId counter, Span range);

/// The times in the range at which any counter was sampled.
std::int64_t countInstants(const Trace& trace, Span range);

// States of the chip in which a GPU's kernels may run slower.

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
