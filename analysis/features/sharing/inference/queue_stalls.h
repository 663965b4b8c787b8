#pragma once

#include "analysis/model/trace.h"

namespace slicescope::inference {

/// Judges the stalls of one process: times for which its work was ready while nothing recorded ran. A rival
/// is only one of their causes, since records can be missing and streams wait for other things.
class QueueStalls {
public:
    QueueStalls(const Trace& trace, const GpuProcess& gpuProcess) : trace_(trace), gpuProcess_(gpuProcess) {}

    /// A launch can also wait for another GPU, or for a function that its stream runs on the host.
    bool waitOnlyForThisGpu() const;

    /// Whether a launch between those of the kernels on either side has no work in the trace. That work may
    /// have run in the stall.
    bool mayHideOwnWork(Span stall);

    /// Whether the next kernel can have waited for nothing but the GPU. Within a graph it can, since some
    /// kinds of node leave no record.
    bool isBetweenQueuedKernels(Span stall) const;

private:
    std::size_t nextKernel(Span stall) const {
        return startingBefore(gpuProcess_.kernels(), stall.end).size();
    }
    /// Null also for an index that is out of range.
    const Call* launchOf(std::size_t kernel) const {
        return kernel < gpuProcess_.kernels().size() ? gpuProcess_.callOf(gpuProcess_.kernels()[kernel])
                                                     : nullptr;
    }

    const Trace& trace_;
    const GpuProcess& gpuProcess_;
    /// The starts of the launches with no work. Most traces have no stall, and never need them.
    std::optional<std::vector<Nanos>> withoutWork_;
};

}  // namespace slicescope::inference
