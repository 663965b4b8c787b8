#pragma once

#include <unordered_map>

#include "analysis/features/sharing/sharing_types.h"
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

/// A copy or memset that can run only while its process holds the GPU. Small ones go through the channel
/// of the process's kernels, whereas a copy engine works whoever holds the GPU.
struct TurnCopy {
    Nanos start = 0;
    Nanos end = 0;
    /// From when only the GPU can have kept it waiting.
    Nanos ready = 0;
    GpuProcessId gpuProcess = 0;
};

/// Those of one GPU's processes, but for the ones that follow a kernel of theirs at once, which tell nothing
/// new. Copies count only if the trace shows that their kind takes turns: it shares a channel with kernels
/// or is seen to wait, and it is not seen to run beside a rival. Needs the groups and the recorded stays.
std::vector<TurnCopy> findTurnCopies(const Trace& trace, std::span<const GpuProcessId> gpuProcesses,
                                     const Sharing& sharing);

/// Adds the time for which they waited to their processes' demand.
void addToDemand(std::span<const TurnCopy> copies, Sharing& sharing);

}  // namespace slicescope
