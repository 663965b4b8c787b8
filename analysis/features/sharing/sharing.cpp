#include "analysis/features/sharing/sharing.h"

#include "analysis/features/sharing/demand.h"
#include "analysis/features/sharing/inference/stages.h"
#include "analysis/features/sharing/overlaps.h"
#include "analysis/features/sharing/switch_records.h"
#include "analysis/model/parallel.h"
#include "collector/base/progress.h"

namespace slicescope {
namespace {

void flagPreempted(std::span<const Kernel> kernels, GpuProcessSharing& gpuProcess) {
    auto stays = gpuProcess.held.spans();
    for (std::size_t index = 0; index < kernels.size(); ++index) {
        while (!stays.empty() && stays.front().end <= kernels[index].start) {
            stays = stays.subspan(1);
        }
        // It must also have come back: an end just past the last stay is the clocks' error.
        gpuProcess.flags[index].preempted = stays.size() > 1 && stays[1].start < kernels[index].end;
    }
}

Verdict judge(const Trace& trace, std::span<const GpuProcessId> gpuProcesses, const Sharing& sharing) {
    int users = 0;
    bool grouped = false;
    for (const GpuProcessId id : gpuProcesses) {
        const GpuProcessSharing& gpuProcess = sharing.of(id);
        if (std::ranges::any_of(gpuProcess.flags,
                                [](KernelFlags is) { return is.preempted || is.interleaved; })) {
            return Verdict::TimeSliced;
        }
        users += trace.gpuProcess(id).kernels().empty() ? 0 : 1;
        grouped = grouped || gpuProcess.group != id;
    }
    if (users < 2) {
        return users == 0 ? Verdict::Unknown : Verdict::SingleProcess;
    }
    return grouped ? Verdict::Concurrent : Verdict::TookTurns;
}

std::string whyNoSlice(const TimeSlice& slice, Verdict verdict) {
    switch (verdict) {
        case Verdict::Unknown: return "No kernel ran on this GPU.";
        case Verdict::SingleProcess: return "No kernel was seen to be switched out, so no slice ran out.";
        case Verdict::Concurrent: return "The processes ran at the same time, so there were no turns.";
        case Verdict::TookTurns:
        case Verdict::TimeSliced: break;
    }
    if (verdict == Verdict::TookTurns && slice.samples == 0 && slice.reason.empty()) {
        return "No stay was seen to be cut short, so no slice is known to have run out.";
    }
    return !slice.reason.empty()
               ? slice.reason
               : "It takes " + std::to_string(kLeastSliceSamples) +
                     " stays that are seen to be cut at the end of their first grant, and the trace has " +
                     std::to_string(slice.samples) + ".";
}

/// Says why a slice is unknown, and what would settle it.
void explain(TimeSlice& slice, Verdict verdict) {
    const bool hadTurns = verdict == Verdict::TimeSliced || verdict == Verdict::TookTurns;
    // Overruns that were not put down to a rival are no ground for a slice either.
    if (slice.source == Source::Inferred && !hadTurns) {
        slice = {};
    }
    if (slice.known() || (slice.differsByProcess && hadTurns)) {
        return;
    }
    slice.reason = whyNoSlice(slice, verdict);
    if (hadTurns) {
        slice.reason +=
            " `slicescope probe` measures it on that GPU in a few seconds; pass the result as --slice.";
    }
}

void analyseGpu(const Trace& trace, GpuId id, std::optional<Nanos> givenSlice, Sharing& sharing) {
    const std::vector<GpuProcessId> gpuProcesses = trace.gpuProcessesOn(id);
    const std::vector<RecordedStay> recorded = readRecordedStays(trace, gpuProcesses, sharing);
    const auto findOverlaps = [&] {
        groupConcurrentGpuProcesses(trace, gpuProcesses, sharing);
        flagOverlaps(trace, gpuProcesses, sharing);
    };
    forEachInParallel(gpuProcesses.size() + 1, [&](std::size_t task) {
        if (task == 0) {
            findOverlaps();
        } else {
            sharing.gpuProcesses[gpuProcesses[task - 1]].demand =
                demandOf(trace.gpuProcess(gpuProcesses[task - 1]));
        }
    });
    const std::vector<TurnCopy> copies = findTurnCopies(trace, gpuProcesses, sharing);
    addToDemand(copies, sharing);
    measureTimeSlice(trace, id, recorded, sharing);

    inference::completeResidency(trace, id, recorded, copies, givenSlice, sharing);
    for (const GpuProcessId gpuProcess : gpuProcesses) {
        flagPreempted(trace.gpuProcess(gpuProcess).kernels(), sharing.of(gpuProcess));
    }
    GpuSharing& gpu = sharing.gpus[id];
    gpu.verdict = judge(trace, gpuProcesses, sharing);
    explain(gpu.timeSlice, gpu.verdict);
    for (const GpuProcessId gpuProcess : gpuProcesses) {
        explain(sharing.of(gpuProcess).timeSlice, gpu.verdict);
    }
}

}  // namespace

Sharing analyseSharing(const Trace& trace, std::optional<Nanos> givenSlice) {
    Sharing sharing;
    sharing.gpus.resize(trace.catalog().gpus().size());
    sharing.gpuProcesses.resize(trace.gpuProcesses().size());
    for (GpuId gpu = 0; gpu < sharing.gpus.size(); ++gpu) {
        reportProgress("Finding turns", gpu, sharing.gpus.size() > 1 ? std::ssize(sharing.gpus) : 0);
        analyseGpu(trace, gpu, givenSlice, sharing);
    }
    return sharing;
}

}  // namespace slicescope
