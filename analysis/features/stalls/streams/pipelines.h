#pragma once

#include <map>

#include "analysis/features/stalls/stall_types.h"

namespace slicescope {

/// What one stream did in a range.
struct StreamUse {
    std::int64_t kernels = 0;
    std::int64_t transfers = 0;
    Nanos busy = 0;
    /// Each runs from the launch of an upload, over at least one kernel, to the end of the last download
    /// before the next upload.
    std::vector<Span> passes;
};

enum class IssueOrder {
    /// Fewer than two streams both copy and compute, or the launches were not recorded.
    None,
    /// All steps of one stream, and then the next stream's.
    DepthFirst,
    /// One step of every stream, and then the next step.
    BreadthFirst,
    Mixed,
};
template <>
inline constexpr std::array kNames<IssueOrder>{"none", "depth_first", "breadth_first", "mixed"};

/// How a process's streams worked together in a range.
struct Pipeline {
    std::map<StreamId, StreamUse> streams;
    IssueOrder order = IssueOrder::None;
    /// The time in which any kernel ran, any copy between host and GPU, and both.
    Nanos computing = 0;
    Nanos copying = 0;
    Nanos overlapped = 0;

    /// If the shorter of the two were hidden wholly behind the other.
    Nanos possibleOverlap() const { return std::min(computing, copying); }
};

Pipeline measurePipeline(const Trace& trace, GpuProcessId id, Span range);

}  // namespace slicescope
