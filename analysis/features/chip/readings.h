#pragma once

#include <optional>

#include "analysis/model/trace.h"

// A counter is taken to change linearly from one sample to the next, except across a break.
namespace slicescope {

/// Whether sampling had stopped between the sample at this index and the next.
bool breaksAfter(std::span<const Sample> samples, std::size_t index);

std::span<const Sample> samplesIn(std::span<const Sample> samples, Span range);

struct Integral {
    /// The counter's unit times nanoseconds.
    double area = 0;
    /// How much of the range lies between samples.
    Nanos covered = 0;
};

Integral integrate(std::span<const Sample> samples, Span range);

/// In the counter's unit, weighted by time, over the part of the range that its samples cover. Empty if
/// they cover none of it.
std::optional<double> meanOf(const Trace& trace, CounterId counter, Span range);

/// The times in the range at which any counter was sampled.
std::int64_t countInstants(const Trace& trace, Span range);

}  // namespace slicescope
