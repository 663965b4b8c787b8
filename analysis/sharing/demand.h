#pragma once

#include <unordered_map>

#include "analysis/model/trace.h"

namespace slicescope {

/// Visits each kernel with the time from which only the GPU can have kept it waiting: its launch call
/// had returned, and its stream's earlier work had ended. With no call recorded, that is its start.
template <class Visit>
void forEachReadyKernel(const Tenant& tenant, Visit visit) {
    std::unordered_map<StreamId, Nanos> streamFreeAt;
    const auto occupy = [&](StreamId stream, Nanos end) {
        Nanos& freeAt = streamFreeAt.try_emplace(stream, kAllTime.start).first->second;
        return std::exchange(freeAt, std::max(freeAt, end));
    };
    auto transfers = tenant.transfers();
    for (const Kernel& kernel : tenant.kernels()) {
        for (; !transfers.empty() && transfers.front().start <= kernel.start;
             transfers = transfers.subspan(1)) {
            occupy(transfers.front().stream, transfers.front().end);
        }
        const Call* launch = tenant.callOf(kernel);
        const Nanos freeAt = occupy(kernel.stream, kernel.end);
        visit(kernel,
              launch == nullptr ? kernel.start : std::min(kernel.start, std::max(launch->end, freeAt)));
    }
}

/// When the tenant had a kernel running or ready to start.
SpanSet demandOf(const Tenant& tenant);

}  // namespace slicescope
