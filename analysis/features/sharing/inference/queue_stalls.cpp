#include "analysis/features/sharing/inference/queue_stalls.h"

#include "analysis/features/sharing/demand.h"

namespace slicescope::inference {
namespace {

std::vector<Nanos> launchesWithoutWork(const Trace& trace, const GpuProcess& gpuProcess) {
    const auto calls = trace.host(gpuProcess.process()).calls();
    std::vector<bool> hasWork(calls.size());
    const auto note = [&](const auto& work) {
        if (const Call* call = gpuProcess.callOf(work)) {
            hasWork[call - calls.data()] = true;
        }
    };
    std::ranges::for_each(gpuProcess.kernels(), note);
    std::ranges::for_each(gpuProcess.transfers(), note);
    std::vector<Nanos> starts;
    for (std::size_t index = 0; index < calls.size(); ++index) {
        const Call& call = calls[index];
        // A runtime call and the driver call within it are one launch.
        const auto isPartOf = [&](std::size_t other) {
            return other < calls.size() && hasWork[other] && calls[other].thread == call.thread &&
                   !spanOf(calls[other]).clippedTo(spanOf(call)).empty();
        };
        const bool isLaunch =
            trace.kindOf(call) == CallKind::Launch || trace.kindOf(call) == CallKind::GraphLaunch;
        if (isLaunch && !hasWork[index] && !isPartOf(index - 1) && !isPartOf(index + 1)) {
            starts.push_back(call.start);
        }
    }
    return starts;
}

}  // namespace

bool QueueStalls::waitOnlyForThisGpu() const {
    const auto isHostFunction = [&](StringId name) {
        const std::string& text = trace_.catalog().text(name);
        return text.ends_with("LaunchHostFunc") || text.ends_with("StreamAddCallback");
    };
    return std::ranges::count(trace_.gpuProcesses(), gpuProcess_.process(), &GpuProcess::process) == 1 &&
           std::ranges::none_of(trace_.catalog().functions(), isHostFunction);
}

bool QueueStalls::mayHideOwnWork(Span stall) {
    if (!withoutWork_) {
        withoutWork_ = launchesWithoutWork(trace_, gpuProcess_);
    }
    const std::size_t next = nextKernel(stall);
    const Call* before = launchOf(next - 1);
    const Call* after = launchOf(next);
    const auto first =
        std::ranges::lower_bound(*withoutWork_, before != nullptr ? before->start : kAllTime.start);
    return first != withoutWork_->end() &&
           *first < std::min(stall.end, after != nullptr ? after->start : kAllTime.end);
}

bool QueueStalls::isBetweenQueuedKernels(Span stall) const {
    const std::size_t next = nextKernel(stall);
    return wasNextInQueue(trace_, gpuProcess_, next, stall.end) && launchOf(next) != launchOf(next - 1);
}

}  // namespace slicescope::inference
