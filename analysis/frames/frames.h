#pragma once

#include <string>
#include <vector>

#include "analysis/sharing/sharing_types.h"

namespace slicescope {

/// One iteration of a program. Its four parts add up to its latency, `end - start`.
struct Frame {
    /// When the host began it.
    Nanos start = 0;
    /// When the last GPU work that it launched ended.
    Nanos end = 0;
    /// Its own kernels were on the GPU.
    Nanos onGpu = 0;
    /// Another process held the GPU while this one had work for it.
    Nanos lost = 0;
    /// Only its copies and memsets were running.
    Nanos copying = 0;
    /// None of its work was running: the host was busy, or its process's other work came first.
    Nanos idle = 0;
    /// Its latency with no other process on the GPU; an estimate.
    Nanos alone = 0;
};

struct FrameSeries {
    enum class Origin { Nvtx, LaunchPattern };

    ProcessId process = 0;
    /// The NVTX range's name, or a description of the pattern. Safe to print.
    std::string name;
    Origin origin = Origin::Nvtx;
    /// Sorted by start.
    std::vector<Frame> frames;
    TenantId tenant = 0;
};

/// Finds each process's iterations: repeated outermost NVTX ranges, and in streams that have none,
/// repeated launches. If `wanted` is not empty, it names the range, or else is part of the name of the
/// kernel, that begins a frame. A tenant's busiest series comes first.
std::vector<FrameSeries> findFrames(const Trace& trace, const Sharing& sharing,
                                    const std::string& wanted = {});

}  // namespace slicescope
