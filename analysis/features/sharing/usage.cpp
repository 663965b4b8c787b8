#include "analysis/features/sharing/usage.h"

#include "analysis/features/sharing/blame/losses.h"
#include "analysis/features/sharing/edges.h"
#include "analysis/model/parallel.h"
#include "analysis/model/statistics.h"

namespace slicescope {
namespace {

Usage measureGpuProcess(const Trace& trace, const Sharing& sharing, GpuProcessId id, Span range) {
    Usage usage;
    const GpuProcessSharing& gpuProcess = sharing.of(id);
    const auto kernels = trace.gpuProcess(id).kernels();
    const auto started = startingIn(kernels, range);
    usage.kernels = std::ssize(started);
    for (const KernelFlags is :
         std::span(gpuProcess.flags).subspan(started.data() - kernels.data(), started.size())) {
        usage.concurrent += is.concurrent ? 1 : 0;
        usage.interleaved += is.interleaved ? 1 : 0;
        usage.preempted += is.preempted ? 1 : 0;
    }
    SpanSet::Cursor held(gpuProcess.held);
    forEachBusySpan(kernels, range, [&](Span busy) {
        usage.wall += busy.length();
        usage.onGpu += held.coverage(busy);
    });
    usage.held = gpuProcess.held.coverage(range);
    usage.inferred = gpuProcess.source == Source::Measured ? 0 : usage.held;
    for (const Span& hole : touching(gpuProcess.unrecorded.spans(), range)) {
        usage.inferred += gpuProcess.held.coverage(hole.clippedTo(range));
    }
    usage.unproven = scaled(usage.onGpu, gpuProcess.unproven);
    for (const Stay& stay : touching(std::span(sharing.gpus[trace.gpuOf(id)].stays), range)) {
        usage.guessed +=
            stay.guessed && stay.gpuProcess == gpuProcess.group ? spanOf(stay).clippedTo(range).length() : 0;
    }
    usage.waitedFor = measureWaits(trace, sharing, id, range);
    return usage;
}

}  // namespace

Nanos Usage::lost() const {
    Nanos sum = 0;
    for (const auto& [rival, wait] : waitedFor) {
        sum += wait.total();
    }
    return sum;
}

std::map<GpuProcessId, Wait> measureWaits(const Trace& trace, const Sharing& sharing, GpuProcessId gpuProcess,
                                          Span range) {
    std::map<GpuProcessId, Wait> waits;
    Span unbroken;
    forEachLoss(trace, sharing, gpuProcess, range, [&](const Loss& loss) {
        Wait& wait = waits[loss.rival];
        (loss.inKernel ? wait.inKernels : wait.queued) += loss.span.length();
        unbroken = {unbroken.end == loss.span.start ? unbroken.start : loss.span.start, loss.span.end};
        if (unbroken.length() > wait.longest.length()) {
            wait.longest = unbroken;
        }
    });
    return waits;
}

std::vector<Usage> measureUsage(const Trace& trace, const Sharing& sharing, Span range) {
    std::vector<Usage> usages(trace.gpuProcesses().size());
    forEachInParallel(usages.size(), [&](std::size_t id) {
        usages[id] = measureGpuProcess(trace, sharing, GpuProcessId(id), range);
    });
    return usages;
}

Nanos busyTime(const Trace& trace, GpuId gpu, Span range) {
    Nanos busy = 0;
    Nanos since = 0;
    int inFlight = 0;
    EdgeStream edges(trace, trace.gpuProcessesOn(gpu));
    while (const auto edge = edges.next()) {
        if (edge->isStart && inFlight++ == 0) {
            since = edge->time;
        } else if (!edge->isStart && --inFlight == 0) {
            busy += Span{since, edge->time}.clippedTo(range).length();
        }
    }
    return busy;
}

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
