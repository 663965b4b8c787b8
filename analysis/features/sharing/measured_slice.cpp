#include <map>

#include "analysis/features/sharing/switch_records.h"
#include "analysis/model/statistics.h"

namespace slicescope {
namespace {

struct Samples {
    std::vector<Nanos> slices;
    std::vector<Nanos> switches;
};

/// A grant is renewed while nobody waits, so a cut stay may be several grants long. A rival waits
/// for one grant at most; if it was already waiting half-way through, the stay was a single one.
bool wasFirstGrant(const Trace& trace, const Sharing& sharing, std::span<const GpuProcessId> gpuProcesses,
                   const Stay& stay) {
    const Nanos halfWay = stay.start + (stay.end - stay.start) / 2;
    const Span away{stay.end, stay.end + scaled(stay.end - stay.start, 0.9)};
    bool rivalIsVisible = false;
    for (const GpuProcessId rival : gpuProcesses) {
        const SpanSet& demand = sharing.of(rival).demand;
        if (rival != stay.gpuProcess && !trace.gpuProcess(rival).kernels().empty()) {
            if (demand.contains(halfWay)) {
                return true;
            }
            rivalIsVisible = rivalIsVisible || demand.coverage(away) > 0;
        }
    }
    // Whether an unrecorded rival waited cannot be seen. But it too was given only one grant, since
    // this process waited, so an absence as long as the stay shows that the stay was no more.
    const GpuProcessSharing& own = sharing.of(stay.gpuProcess);
    return !rivalIsVisible && own.held.coverage(away) == 0 && own.unrecorded.coverage(away) == 0;
}

TimeSlice summarise(Samples samples, bool probed) {
    TimeSlice result{.samples = std::ssize(samples.slices)};
    if (result.samples < kLeastSliceSamples) {
        return result;
    }
    result.source = Source::Measured;
    result.slice = quantile(samples.slices, 0.5);
    result.low = quantile(samples.slices, 0.1);
    result.high = quantile(samples.slices, 0.9);
    if (!samples.switches.empty()) {
        result.switchCost = median(samples.switches);
    }
    result.reason =
        "The median of the stays that the GPU's switch records show cut for a waiting rival; 8 in "
        "10 lie in the interval.";
    if (probed) {
        result.low -= result.switchCost.value_or(0);
        result.high += result.switchCost.value_or(0);
        result.reason = kDeadTimeIsSplit;
        result.splitsDeadTime = true;
    }
    return result;
}

}  // namespace

void measureTimeSlice(const Trace& trace, GpuId gpu, std::span<const RecordedStay> stays, Sharing& sharing) {
    const std::vector<GpuProcessId> gpuProcesses = trace.gpuProcessesOn(gpu);
    std::map<GpuProcessId, Samples> byGpuProcess;
    Samples pooled;
    for (std::size_t index = 0; index < stays.size(); ++index) {
        const RecordedStay& stay = stays[index];
        if (!stay.whole || !stay.cut || !wasFirstGrant(trace, sharing, gpuProcesses, stay)) {
            continue;
        }
        const Nanos length = stay.end - stay.start;
        const RecordedStay* next = index + 1 < stays.size() ? &stays[index + 1] : nullptr;
        for (Samples* samples : {&byGpuProcess[stay.gpuProcess], &pooled}) {
            samples->slices.push_back(length);
            // A longer gap holds the stay of a process that has no records.
            if (next != nullptr && next->gpuProcess != stay.gpuProcess &&
                next->start - stay.end < length / 2) {
                samples->switches.push_back(std::max<Nanos>(0, next->start - stay.end));
            }
        }
    }

    constexpr std::size_t kEnoughToDiffer = 5;
    std::vector<Nanos> medians;
    for (auto& [gpuProcess, samples] : byGpuProcess) {
        if (samples.slices.size() >= kEnoughToDiffer) {
            medians.push_back(median(samples.slices));
        }
        sharing.of(gpuProcess).timeSlice = summarise(std::move(samples), isProbeTrace(trace));
    }
    TimeSlice& whole = sharing.gpus[gpu].timeSlice;
    whole = summarise(std::move(pooled), isProbeTrace(trace));
    if (whole.known() && !medians.empty() &&
        std::ranges::max(medians) > scaled(std::ranges::min(medians), 1.1)) {
        whole = {.samples = whole.samples, .reason = kSlicesDiffer, .differsByProcess = true};
    }
}

}  // namespace slicescope
