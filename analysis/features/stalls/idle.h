#pragma once

#include "analysis/features/stalls/stall_types.h"

namespace slicescope::stalls {

/// Visits, in order, the parts of `extent` in which none of the process's kernels ran: `onCopying` with the
/// transfer that was running, and `onIdle`, where none was, with the next work to start or kNone.
template <class OnIdle, class OnCopying>
void forEachStretchWithoutKernels(const GpuProcess& gpuProcess, Span extent, OnIdle onIdle,
                                  OnCopying onCopying) {
    const auto kernels = gpuProcess.kernels();
    const auto transfers = gpuProcess.transfers();
    std::size_t nextTransfer = 0;
    Nanos copyingUntil = extent.start;
    WorkId copying = kNone;
    const auto split = [&](Span stretch, WorkId nextKernel) {
        while (!stretch.empty()) {
            for (; nextTransfer < transfers.size() && transfers[nextTransfer].start <= stretch.start;
                 ++nextTransfer) {
                if (transfers[nextTransfer].end > copyingUntil) {
                    copyingUntil = transfers[nextTransfer].end;
                    copying = static_cast<WorkId>(kernels.size() + nextTransfer);
                }
            }
            Span part = stretch;
            if (copyingUntil > stretch.start) {
                part.end = std::min(part.end, copyingUntil);
                onCopying(part, copying);
            } else if (nextTransfer < transfers.size() && transfers[nextTransfer].start < stretch.end) {
                part.end = transfers[nextTransfer].start;
                onIdle(part, static_cast<WorkId>(kernels.size() + nextTransfer));
            } else {
                onIdle(part, nextKernel);
            }
            stretch.start = part.end;
        }
    };
    Nanos busyUntil = extent.start;
    for (WorkId id = 0; id < kernels.size() && busyUntil < extent.end; ++id) {
        split({busyUntil, std::min(kernels[id].start, extent.end)}, id);
        busyUntil = std::max(busyUntil, kernels[id].end);
    }
    split({busyUntil, extent.end}, kNone);
}

}  // namespace slicescope::stalls
