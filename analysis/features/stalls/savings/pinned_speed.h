#pragma once

#include "analysis/model/trace.h"

namespace slicescope::stalls {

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
