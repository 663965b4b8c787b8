#include "analysis/features/sharing/recording_time.h"

namespace slicescope {

SpanSet recordedTimeOf(const Trace& trace, ProcessId process) {
    std::optional<Span> hull;
    const auto include = [&](auto events) {
        if (!events.empty()) {
            widenHull(hull, {events.front().start, events.back().end});
        }
    };
    include(trace.host(process).calls());
    for (const GpuProcess& gpuProcess : trace.gpuProcesses()) {
        if (gpuProcess.process() == process) {
            include(gpuProcess.kernels());
            include(gpuProcess.transfers());
        }
    }
    SpanSet recorded;
    trace.host(process).paused().forEachHole(hull.value_or(Span{}),
                                             [&](Span span) { recorded.append(span); });
    return recorded;
}

}  // namespace slicescope
