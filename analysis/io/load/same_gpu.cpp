#include "analysis/io/load/same_gpu.h"

#include <algorithm>

namespace slicescope {
namespace {

/// Less than any GPU needs to switch between processes.
constexpr Nanos kClose = 10'000;
/// Close edges within this time are one meeting, since a process's edges come in bursts.
constexpr Nanos kOneMeeting = 500'000;
constexpr std::int64_t kLeastMeetings = 8;
constexpr std::size_t kMostKernels = 200'000;

Span workOf(const GpuInFile& inFile) {
    Span span{kAllTime.end, kAllTime.start};
    for (const GpuProcessId id : inFile.trace->gpuProcessesOn(inFile.gpu)) {
        if (const auto kernels = inFile.trace->gpuProcess(id).kernels(); !kernels.empty()) {
            span = span.hullWith({kernels.front().start + inFile.shift, kernels.back().end + inFile.shift});
        }
    }
    return span;
}

std::span<const Kernel> firstKernelsOf(const GpuProcess& gpuProcess, Span span, Nanos shift) {
    const auto kernels = startingIn(gpuProcess.kernels(), {span.start - shift, span.end - shift});
    return kernels.first(std::min(kernels.size(), kMostKernels));
}

/// The starts and ends of kernels, in order: instants at which the file's processes had the GPU.
std::vector<Nanos> edgesOf(const GpuInFile& inFile, Span span) {
    std::vector<Nanos> edges;
    for (const GpuProcessId id : inFile.trace->gpuProcessesOn(inFile.gpu)) {
        for (const Kernel& kernel : firstKernelsOf(inFile.trace->gpuProcess(id), span, inFile.shift)) {
            edges.push_back(kernel.start + inFile.shift);
            edges.push_back(kernel.end + inFile.shift);
        }
    }
    std::ranges::sort(edges);
    return edges;
}

std::int64_t countMeetings(const std::vector<Nanos>& own, const std::vector<Nanos>& others, Nanos delay) {
    std::int64_t meetings = 0;
    Nanos quietUntil = kAllTime.start;
    auto other = others.begin();
    for (const Nanos edge : own) {
        while (other != others.end() && *other + delay <= edge - kClose) {
            ++other;
        }
        if (other != others.end() && *other + delay < edge + kClose && edge >= quietUntil) {
            ++meetings;
            quietUntil = edge + kOneMeeting;
        }
    }
    return meetings;
}

/// When the file's processes wanted the GPU: from each launch, if it was recorded, to its kernel's end.
SpanSet demandOf(const GpuInFile& inFile, Span span) {
    std::vector<Span> spans;
    for (const GpuProcessId id : inFile.trace->gpuProcessesOn(inFile.gpu)) {
        const GpuProcess& gpuProcess = inFile.trace->gpuProcess(id);
        for (const Kernel& kernel : firstKernelsOf(gpuProcess, span, inFile.shift)) {
            const Call* const launch = gpuProcess.callOf(kernel);
            spans.push_back(
                {std::min(kernel.start, launch != nullptr ? launch->end : kernel.start) + inFile.shift,
                 kernel.end + inFile.shift});
        }
    }
    return SpanSet::of(std::move(spans));
}

/// On one GPU the edges of two processes never meet. Delaying one shows how often chance would make them.
/// Among many processes only a few delays bring the turns of two together, so the delays reach far.
bool avoidEachOther(const std::vector<Nanos>& own, const std::vector<Nanos>& others) {
    constexpr std::int64_t kDelays = 32;
    const std::int64_t needed = std::max(kLeastMeetings, 10 * countMeetings(own, others, 0));
    if (needed > std::ssize(own)) {
        return false;
    }
    std::int64_t byChance = 0;
    Nanos delay = 370'000;
    for (std::int64_t tried = 0; tried < kDelays && byChance < needed * kDelays; tried += 2) {
        byChance += countMeetings(own, others, delay) + countMeetings(own, others, -delay);
        delay = delay * 137 / 100;
    }
    return byChance >= needed * kDelays;
}

/// Programs that one camera paces can miss each other on two GPUs as well. But there neither waits for the
/// other.
bool takeTurns(const GpuInFile& a, const GpuInFile& b, Span both) {
    const std::vector<Nanos> own = edgesOf(a, both);
    const std::vector<Nanos> others = edgesOf(b, both);
    const auto during = [&](const std::vector<Nanos>& edges, const GpuInFile& waiter) {
        const SpanSet demand = demandOf(waiter, both);
        return std::ranges::count_if(edges, [&](Nanos edge) { return demand.contains(edge); });
    };
    return avoidEachOther(own, others) && during(own, b) + during(others, a) >= kLeastMeetings;
}

std::string rankOf(const GpuInFile& inFile) {
    const std::vector<GpuProcessId> gpuProcesses = inFile.trace->gpuProcessesOn(inFile.gpu);
    return gpuProcesses.empty()
               ? ""
               : inFile.trace->catalog().fact(inFile.trace->processOf(gpuProcesses[0]), facts::kRank);
}

bool areDuplicates(const GpuInFile& a, const GpuInFile& b) {
    // Two processes never start and end this many kernels in the same nanoseconds.
    constexpr std::size_t kLeastEdges = 8;
    const Span both = workOf(a).clippedTo(workOf(b));
    const std::vector<Nanos> own = both.empty() ? std::vector<Nanos>() : edgesOf(a, both);
    if (own.size() < kLeastEdges) {
        return false;
    }
    std::vector<Nanos> common;
    const std::vector<Nanos> others = edgesOf(b, both);
    std::ranges::set_intersection(own, others, std::back_inserter(common));
    return common.size() >= kLeastEdges && 2 * common.size() > std::min(own.size(), others.size());
}

bool differ(const std::string& a, const std::string& b) { return !a.empty() && !b.empty() && a != b; }

}  // namespace

Sameness compareGpus(const GpuInFile& a, const GpuInFile& b) {
    const Gpu& first = a.trace->catalog().gpus()[a.gpu];
    const Gpu& second = b.trace->catalog().gpus()[b.gpu];
    // The ranks of a pipeline take turns too, each on a GPU of its own.
    const bool hasUuids = !first.uuid.empty() && !second.uuid.empty();
    if (hasUuids ? first.uuid != second.uuid
                 : differ(first.name, second.name) || differ(rankOf(a), rankOf(b))) {
        return Sameness::Separate;
    }
    if (areDuplicates(a, b)) {
        return Sameness::Duplicate;
    }
    if (hasUuids) {
        return Sameness::ByUuid;
    }
    const Span both = workOf(a).clippedTo(workOf(b));
    if (both.empty()) {
        return Sameness::Separate;
    }
    return takeTurns(a, b, both) ? Sameness::ByTurns : Sameness::Unproven;
}

}  // namespace slicescope
