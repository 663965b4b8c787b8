#include "analysis/model/pauses.h"

namespace slicescope {

SpanSet findPausesOnGpu(const Trace& trace, ProcessId process) {
    const std::span<const Span> pauses = trace.host(process).paused().spans();
    std::vector<Span> rests(pauses.begin(), pauses.end());
    const auto shortenBy = [&](auto work) {
        for (const auto& item : work) {
            for (const Span& pause : touching(pauses, {item.end, item.end + 1})) {
                Span& rest = rests[&pause - pauses.data()];
                rest.start = std::max(rest.start, item.end);
            }
        }
    };
    for (const GpuProcess& gpuProcess :
         pauses.empty() ? std::span<const GpuProcess>() : trace.gpuProcesses()) {
        if (gpuProcess.process() == process) {
            shortenBy(gpuProcess.kernels());
            shortenBy(gpuProcess.transfers());
        }
    }
    return SpanSet::of(std::move(rests));
}

}  // namespace slicescope
