#pragma once

#include <string>
#include <vector>

#include "analysis/model/trace.h"

namespace slicescope::frames {

/// Counts through a process's kernels, and then through its transfers.
using WorkId = std::uint32_t;

/// A kernel, copy or memset, as far as frames and stalls care.
struct Work {
    Span span;
    StreamId stream = 0;
    /// Null if it was not recorded.
    const Call* call = nullptr;
    /// Equal for launches of one kernel, and for transfers of one kind.
    std::uint64_t identity = 0;
    bool isKernel = false;

    Nanos issued() const { return call != nullptr ? std::min(call->start, span.start) : span.start; }
    /// From when on the GPU had it. A blocking copy is over before its call returns.
    Nanos launched() const { return call != nullptr && call->end <= span.start ? call->end : issued(); }
    ThreadId thread() const { return call != nullptr ? call->thread : kNone; }
};

/// Null for a kernel.
inline const Transfer* transferOf(const GpuProcess& gpuProcess, WorkId id) {
    return id < gpuProcess.kernels().size() ? nullptr
                                            : &gpuProcess.transfers()[id - gpuProcess.kernels().size()];
}

inline WorkId idOf(const GpuProcess& gpuProcess, const Transfer& transfer) {
    return static_cast<WorkId>(gpuProcess.kernels().size() + (&transfer - gpuProcess.transfers().data()));
}

inline Work workOf(const Trace& trace, const GpuProcess& gpuProcess, WorkId id) {
    if (const Transfer* transfer = transferOf(gpuProcess, id)) {
        return {spanOf(*transfer), transfer->stream, gpuProcess.callOf(*transfer),
                std::uint64_t{kNone} + static_cast<std::uint64_t>(transfer->kind)};
    }
    const Kernel& kernel = gpuProcess.kernels()[id];
    return {spanOf(kernel), kernel.stream, gpuProcess.callOf(kernel), trace.launchOf(kernel).name, true};
}

/// A process's GPU work in the order in which the host issued it.
class WorkList {
public:
    /// Lists the work that starts in the range.
    WorkList(const Trace& trace, GpuProcessId gpuProcess, Span range = kAllTime);

    Work operator[](WorkId id) const { return workOf(trace_, gpuProcess_, id); }
    const std::vector<WorkId>& inOrder() const { return order_; }
    const Trace& trace() const { return trace_; }
    const GpuProcess& gpuProcess() const { return gpuProcess_; }

private:
    const Trace& trace_;
    const GpuProcess& gpuProcess_;
    std::vector<WorkId> order_;
};

}  // namespace slicescope::frames
