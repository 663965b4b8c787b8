#pragma once

#include <vector>

#include "analysis/features/frames/work.h"

namespace slicescope::frames {

/// The work of threads that run one loop together, such as PyTorch's main thread and its autograd thread.
struct Lane {
    /// In the order of issue.
    std::vector<WorkId> work;
    /// Sorted.
    std::vector<ThreadId> threads;
    /// The calls in which those threads waited for the GPU, by start.
    std::vector<Span> waits;

    bool has(ThreadId thread) const { return std::ranges::binary_search(threads, thread); }
};

/// Parts a process's work among the loops that its threads run.
std::vector<Lane> findLanes(const WorkList& list);

/// All of a process's work.
Lane wholeLane(const WorkList& list);

}  // namespace slicescope::frames
