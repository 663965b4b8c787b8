#pragma once

#include "analysis/features/stalls/streams/engines.h"

namespace slicescope::stalls {

/// Uploads and downloads that run at once slow each other.
class Duplex {
public:
    /// Learns by how much from the process's copies that start in the range.
    Duplex(const GpuProcess& gpuProcess, const Gpu& gpu, Span range);

    /// How many times as long a copy takes beside one in the other direction.
    double slowdown() const { return slowdown_; }
    /// How long one of those copies would have taken with none in the other direction.
    Nanos aloneTimeOf(const Transfer& copy) const;

private:
    Nanos overlapOf(const Transfer& copy) const;

    const Gpu& gpu_;
    /// By Engine.
    std::array<SpanSet, 2> busy_;
    /// Where the trace cannot tell. Hosts differ, and this lies between none and what an H100 showed.
    double slowdown_ = 1.3;
};

}  // namespace slicescope::stalls
