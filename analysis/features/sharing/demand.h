#pragma once

#include <unordered_map>

#include "analysis/model/trace.h"

namespace slicescope {

/// Visits each kernel with the time from which only the GPU can have kept it waiting: its launch call
/// had returned, and its stream's earlier work had ended. With no call recorded, that is its start.
template <class Visit>
void forEachReadyKernel(const GpuProcess& gpuProcess, Visit visit) {
    std::unordered_map<StreamId, Nanos> streamFreeAt;
    const auto occupy = [&](StreamId stream, Nanos end) {
        Nanos& freeAt = streamFreeAt.try_emplace(stream, kAllTime.start).first->second;
        return std::exchange(freeAt, std::max(freeAt, end));
    };
    auto transfers = gpuProcess.transfers();
    for (const Kernel& kernel : gpuProcess.kernels()) {
        for (; !transfers.empty() && transfers.front().start <= kernel.start;
             transfers = transfers.subspan(1)) {
            occupy(transfers.front().stream, transfers.front().end);
        }
        const Call* launch = gpuProcess.callOf(kernel);
        const Nanos freeAt = occupy(kernel.stream, kernel.end);
        visit(kernel,
              launch == nullptr ? kernel.start : std::min(kernel.start, std::max(launch->end, freeAt)));
    }
}

/// When the process had a kernel running or ready to start.
SpanSet demandOf(const GpuProcess& gpuProcess);

/// Whether the kernel was queued right behind the one before it by the given time, with nothing else to
/// wait for. A stay that ends between two such kernels was cut as surely as one that ends inside a
/// kernel: the GPU lets a kernel finish that has only microseconds left.
bool wasNextInQueue(const Trace& trace, const GpuProcess& gpuProcess, std::size_t kernel, Nanos time);

}  // namespace slicescope
