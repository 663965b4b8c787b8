#include "analysis/features/kernels/kernel_report.h"
#include "analysis/table/format.h"

namespace slicescope {

std::vector<Problem> findClockSkew(const Scope& scope) {
    std::int64_t count = 0;
    Nanos worst = 0;
    const auto check = [&](const GpuProcess& gpuProcess, auto events) {
        for (const auto& event : startingIn(events, scope.range)) {
            if (const Call* call = gpuProcess.callOf(event); call != nullptr && event.start < call->start) {
                ++count;
                worst = std::max(worst, call->start - event.start);
            }
        }
    };
    for (const GpuProcess& gpuProcess : scope.trace.gpuProcesses()) {
        check(gpuProcess, gpuProcess.kernels());
        check(gpuProcess, gpuProcess.transfers());
    }
    if (count == 0) {
        return {};
    }
    return {{"clock_skew", count,
             "Work starts up to " + formatDuration(worst) +
                 " before its launch, so the clocks of CPU and GPU disagree. It keeps its launch and "
                 "counts as not having waited; other waits may be off by as much."}};
}

}  // namespace slicescope
