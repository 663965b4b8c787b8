#include "analysis/features/sharing/edges.h"

#include "collector/base/progress.h"

namespace slicescope {

EdgeStream::EdgeStream(const Trace& trace, std::span<const GpuProcessId> gpuProcesses) : trace_(trace) {
    for (const GpuProcessId gpuProcess : gpuProcesses) {
        if (const auto kernels = trace.gpuProcess(gpuProcess).kernels(); !kernels.empty()) {
            queue({{kernels.front().start, gpuProcess, 0, true}});
        }
    }
    takeFromQueue();
}

void EdgeStream::queue(const Upcoming& edge) { upcoming_.push(edge); }

void EdgeStream::takeFromQueue() {
    checkCancelled();
    hasHead_ = !upcoming_.empty();
    if (hasHead_) {
        head_ = upcoming_.top();
        upcoming_.pop();
    }
}

}  // namespace slicescope
