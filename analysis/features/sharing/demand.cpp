#include "analysis/features/sharing/demand.h"

#include "analysis/model/machine_times.h"

namespace slicescope {

SpanSet demandOf(const GpuProcess& gpuProcess) {
    // No switch fits into a pause this short, and bridging them saves a span for every kernel.
    constexpr Nanos kPause = 10'000;
    std::vector<Span> merged;
    forEachReadyKernel(gpuProcess, [&](const Kernel& kernel, Nanos ready) {
        Span span{ready, kernel.end};
        for (; !merged.empty() && merged.back().end + kPause >= span.start; merged.pop_back()) {
            span = span.hullWith(merged.back());
        }
        merged.push_back(span);
    });
    SpanSet demand;
    for (const Span& span : merged) {
        demand.append(span);
    }
    return demand;
}

bool wasNextInQueue(const Trace& trace, const GpuProcess& gpuProcess, std::size_t kernel, Nanos time) {
    constexpr std::ptrdiff_t kMostCallsBetween = 64;
    if (kernel == 0 || kernel >= gpuProcess.kernels().size()) {
        return false;
    }
    const Kernel& before = gpuProcess.kernels()[kernel - 1];
    const Kernel& next = gpuProcess.kernels()[kernel];
    const Call* from = gpuProcess.callOf(before);
    const Call* to = gpuProcess.callOf(next);
    if (before.stream != next.stream || from == nullptr || to == nullptr || to < from ||
        to - from > kMostCallsBetween || to->end + machine::kSurelyQueued > time) {
        return false;
    }
    const auto holdsUpAStream = [&](const Call& call) {
        return &call != from && call.thread == to->thread && trace.kindOf(call) != CallKind::Other &&
               trace.kindOf(call) != CallKind::EventRecord && trace.kindOf(call) != CallKind::Query;
    };
    return std::none_of(from, to, holdsUpAStream) &&
           startingIn(gpuProcess.transfers(), {before.start, next.start}).empty();
}

}  // namespace slicescope
