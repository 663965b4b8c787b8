#pragma once

#include "analysis/features/stalls/streams/engines.h"
#include "analysis/model/trace.h"

// How fast copies would be after a remedy.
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

/// How fast a process's copies would be from pinned memory.
class PinnedSpeed {
public:
    PinnedSpeed(const GpuProcess& gpuProcess, const Gpu& gpu);

    /// Never more than it took.
    Nanos timeOf(const Transfer& copy) const;
    /// In bytes a nanosecond. 0 on an integrated GPU, where both kinds of copy go through the same memory.
    double speed() const { return speed_; }
    /// From the process's own pinned copies, and not from what is usual for its GPU.
    bool isMeasured() const { return isMeasured_; }

private:
    double speed_ = 0;
    bool isMeasured_ = false;
};

}  // namespace slicescope::stalls
