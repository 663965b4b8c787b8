#include "analysis/features/stalls/stalls.h"

#include "analysis/features/stalls/gaps.h"
#include "analysis/model/parallel.h"

namespace slicescope {
namespace {

StallTotals totalGapsAndHolds(const Trace& trace, const Sharing& sharing, GpuProcessId gpuProcess,
                              const GpuProcessStalls& stalls, Span range) {
    StallTotals totals{stalls.rhythm.steady.clippedTo(range)};
    const HostProcess& host = trace.host(trace.processOf(gpuProcess));
    totals.recorded = totals.steady.length() - host.pausedOnGpu().coverage(totals.steady);
    const SpanSet& unknown = host.missingWork().unknown;
    forEachGap(trace, sharing, gpuProcess, stalls, range, [&](const Gap& gap) {
        totals.gaps.at(static_cast<std::size_t>(gap.cause)).add(spanOf(gap), gap.work);
        totals.steadyGaps.at(static_cast<std::size_t>(gap.cause)) +=
            gap.cause != GapCause::Paused ? spanOf(gap).clippedTo(totals.steady).length() : 0;
        if (gap.cause == GapCause::Unknown) {
            totals.unrecorded += unknown.coverage(spanOf(gap).clippedTo(totals.steady));
        }
        if (gap.cause == GapCause::HostLate) {
            totals.lateIn[gap.range] += gap.end - gap.start;
        }
    });

    for (const Hold& hold : stalls.holds) {
        const Span wait{hold.ready,
                        frames::workOf(trace, trace.gpuProcess(gpuProcess), hold.work).span.start};
        if (const Span inside = wait.clippedTo(totals.steady); !inside.empty()) {
            totals.holds.at(static_cast<std::size_t>(hold.cause)).add(inside, hold.work);
        }
    }
    return totals;
}

/// The collectives of NCCL, RCCL, MSCCL, NVSHMEM and DeepEP, and the all-reduces of vLLM and TensorRT-LLM.
bool communicates(std::string_view kernel) {
    constexpr std::array kParts{
        "ncclKernel", "ncclDevKernel",       "ncclSymDevKernel",   "ncclAll",     "ncclBroadcast",
        "ncclReduce", "ncclSendRecv",        "rcclGenericKernel",  "mscclKernel", "nvshmemi_",
        "deep_ep::",  "cross_device_reduce", "ShotAllReduceKernel"};
    return std::ranges::any_of(kParts,
                               [&](const char* part) { return kernel.find(part) != std::string_view::npos; });
}

}  // namespace

std::vector<StallTotals> totalStalls(const Trace& trace, const Sharing& sharing,
                                     std::span<const GpuProcessStalls> stalls, Span range) {
    std::vector<StallTotals> totals(stalls.size());
    std::vector<Pipeline> pipelines(stalls.size());
    const auto total = [&](std::size_t task) {
        const auto id = GpuProcessId(task % stalls.size());
        if (task < stalls.size()) {
            totals[id] = totalGapsAndHolds(trace, sharing, id, stalls[id], range);
        } else {
            pipelines[id] = measurePipeline(trace, id, stalls[id].rhythm.steady.clippedTo(range));
        }
    };
    forEachInParallel(2 * stalls.size(), total, "Explaining gaps");
    for (std::size_t id = 0; id < totals.size(); ++id) {
        totals[id].pipeline = std::move(pipelines[id]);
    }
    return totals;
}

Communication measureCommunication(const Trace& trace, GpuProcessId id, Span range) {
    std::vector<bool> isCommunication;
    std::unordered_map<StringId, bool> byName;
    for (const Launch& launch : trace.catalog().launches()) {
        const auto [known, isNew] = byName.try_emplace(launch.name);
        known->second = isNew ? communicates(trace.catalog().text(launch.name)) : known->second;
        isCommunication.push_back(known->second);
    }
    Communication found;
    if (std::ranges::count(isCommunication, true) == 0) {
        return found;
    }
    SpanSet communicating;
    SpanSet computing;
    for (const Kernel& kernel : startingBefore(trace.gpuProcess(id).kernels(), range.end)) {
        (isCommunication[kernel.launch] ? communicating : computing).append(spanOf(kernel).clippedTo(range));
    }
    for (const Span& span : communicating.spans()) {
        found.total += span.length();
        computing.forEachHole(span, [&](Span exposed) {
            found.exposed.add(exposed, kNone);
            found.exposedSpans.append(exposed);
        });
    }
    found.computingAlone = computing.coverage(range) - (found.total - found.exposed.total);
    return found;
}

}  // namespace slicescope
