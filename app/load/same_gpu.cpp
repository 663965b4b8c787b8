#include "app/load/same_gpu.h"

#include <algorithm>

namespace slicescope {
namespace {

/// Less than any GPU needs to switch between processes.
constexpr Nanos kClose = 10'000;
/// Close edges within this time are one meeting, since a process's edges come in bursts.
constexpr Nanos kOneMeeting = 500'000;
constexpr std::int64_t kLeastMeetings = 8;
constexpr std::size_t kMostKernels = 200'000;

Span workOf(const GpuSighting& sighting) {
    Span span{kAllTime.end, kAllTime.start};
    for (const TenantId id : sighting.trace->tenantsOn(sighting.gpu)) {
        if (const auto kernels = sighting.trace->tenant(id).kernels(); !kernels.empty()) {
            span =
                span.hullWith({kernels.front().start + sighting.shift, kernels.back().end + sighting.shift});
        }
    }
    return span;
}

/// The starts and ends of kernels, in order: instants at which the file's processes had the GPU.
std::vector<Nanos> edgesOf(const GpuSighting& sighting, Span span) {
    std::vector<Nanos> edges;
    for (const TenantId id : sighting.trace->tenantsOn(sighting.gpu)) {
        const auto kernels = startingIn(sighting.trace->tenant(id).kernels(),
                                        {span.start - sighting.shift, span.end - sighting.shift});
        for (const Kernel& kernel : kernels.first(std::min(kernels.size(), kMostKernels))) {
            edges.push_back(kernel.start + sighting.shift);
            edges.push_back(kernel.end + sighting.shift);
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

/// On one GPU the edges of two processes never meet. Delaying one shows how often chance would make them.
bool takeTurns(const std::vector<Nanos>& own, const std::vector<Nanos>& others) {
    std::vector<std::int64_t> byChance;
    for (const Nanos micros : {370, 710, 1130, 1670, 2930, 6170}) {
        byChance.push_back(countMeetings(own, others, micros * 1000));
        byChance.push_back(countMeetings(own, others, -micros * 1000));
    }
    std::ranges::sort(byChance);
    const std::int64_t usual = byChance[byChance.size() / 2 - 1];
    return usual >= kLeastMeetings && 10 * countMeetings(own, others, 0) <= usual;
}

std::string rankOf(const GpuSighting& sighting) {
    const std::vector<TenantId> tenants = sighting.trace->tenantsOn(sighting.gpu);
    return tenants.empty()
               ? ""
               : sighting.trace->catalog().fact(sighting.trace->tenant(tenants[0]).process(), "rank");
}

bool areDuplicates(const GpuSighting& a, const GpuSighting& b) {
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

Sameness compareGpus(const GpuSighting& a, const GpuSighting& b) {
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
    return takeTurns(edgesOf(a, both), edgesOf(b, both)) ? Sameness::ByTurns : Sameness::Unproven;
}

}  // namespace slicescope
