#include "analysis/features/stalls/communication.h"

namespace slicescope {
namespace {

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
        computing.forEachHole(span, [&](Span exposed) { found.exposed.add(exposed, kNone); });
    }
    found.computingAlone = computing.coverage(range) - (found.total - found.exposed.total);
    return found;
}

}  // namespace slicescope
