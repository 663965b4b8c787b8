#include "analysis/features/sharing/overlaps.h"

#include <map>
#include <queue>

#include "analysis/features/sharing/edges.h"
#include "analysis/model/machine_times.h"

namespace slicescope {
namespace {

/// Visits the kernels of several processes that have a length, in order of their starts.
template <class Visit>
void forEachByStart(const Trace& trace, std::span<const GpuProcessId> gpuProcesses, Visit visit) {
    using Next = std::tuple<Nanos, GpuProcessId, std::uint32_t>;
    std::priority_queue<Next, std::vector<Next>, std::greater<>> heads;
    for (const GpuProcessId gpuProcess : gpuProcesses) {
        if (const auto kernels = trace.gpuProcess(gpuProcess).kernels(); !kernels.empty()) {
            heads.emplace(kernels.front().start, gpuProcess, 0);
        }
    }
    while (!heads.empty()) {
        auto [start, gpuProcess, index] = heads.top();
        heads.pop();
        const auto kernels = trace.gpuProcess(gpuProcess).kernels();
        const Nanos rivalStart = heads.empty() ? kAllTime.end : std::get<0>(heads.top());
        for (; index < kernels.size() && kernels[index].start <= rivalStart; ++index) {
            if (kernels[index].end > kernels[index].start) {
                visit(KernelRef{gpuProcess, index}, kernels[index]);
            }
        }
        if (index < kernels.size()) {
            heads.emplace(kernels[index].start, gpuProcess, index);
        }
    }
}

struct Running {
    KernelRef ref;
    Nanos end = kAllTime.start;
};

/// Marks kernels that overlap one of another group, in amortised constant time each.
class InterleaveMarker {
public:
    explicit InterleaveMarker(Sharing& sharing) : sharing_(sharing) {}

    void see(KernelRef ref, const Kernel& kernel) {
        const GpuProcessId group = sharing_.of(ref.gpuProcess).group;
        const bool newGroup = group != unmarkedGroup_;
        if (newGroup || latestEnd_ <= kernel.start) {
            for (const Running& earlier : unmarked_) {
                if (earlier.end > kernel.start) {
                    mark(earlier.ref);
                }
            }
            unmarked_.clear();
            unmarkedGroup_ = group;
        }
        if ((group == latestGroup_ ? latestEndOfOthers_ : latestEnd_) > kernel.start) {
            mark(ref);
        } else {
            unmarked_.push_back({ref, kernel.end});
        }
        if (group != latestGroup_) {
            latestEndOfOthers_ = std::max(latestEndOfOthers_, std::min(latestEnd_, kernel.end));
        }
        if (kernel.end > latestEnd_) {
            latestEnd_ = kernel.end;
            latestGroup_ = group;
        }
    }

private:
    void mark(KernelRef ref) { sharing_.of(ref.gpuProcess).flags[ref.kernel].interleaved = true; }

    Sharing& sharing_;
    /// All of one group: had there been two, they would have marked each other.
    std::vector<Running> unmarked_;
    GpuProcessId unmarkedGroup_ = kNone;
    Nanos latestEnd_ = kAllTime.start;
    GpuProcessId latestGroup_ = kNone;
    Nanos latestEndOfOthers_ = kAllTime.start;
};

struct Alternations {
    std::int64_t all = 0;
    std::int64_t tooFast = 0;

    /// A stray timestamp must not turn a long time-sliced recording into a concurrent one.
    bool proveConcurrency() const { return tooFast >= 3 && tooFast * 100 >= all; }
};

std::map<std::pair<GpuProcessId, GpuProcessId>, Alternations> countAlternations(
    const Trace& trace, std::span<const GpuProcessId> gpuProcesses) {
    std::map<std::pair<GpuProcessId, GpuProcessId>, Alternations> pairs;
    EdgeStream edges(trace, gpuProcesses);
    std::optional<Edge> previous;
    while (const auto edge = edges.next()) {
        if (previous && previous->gpuProcess != edge->gpuProcess) {
            Alternations& pair = pairs[std::minmax(previous->gpuProcess, edge->gpuProcess)];
            ++pair.all;
            pair.tooFast += edge->time - previous->time < machine::kFasterThanAnySwitch ? 1 : 0;
        }
        previous = edge;
    }
    return pairs;
}

}  // namespace

void flagOverlaps(const Trace& trace, std::span<const GpuProcessId> gpuProcesses, Sharing& sharing) {
    for (const GpuProcessId id : gpuProcesses) {
        sharing.of(id).flags.assign(trace.gpuProcess(id).kernels().size(), {});
    }
    InterleaveMarker interleaving(sharing);
    // Any other kernel of a group that is still running overlaps this one, and so is marked already.
    std::vector<Running> lastToEnd(sharing.gpuProcesses.size());
    forEachByStart(trace, gpuProcesses, [&](KernelRef ref, const Kernel& kernel) {
        interleaving.see(ref, kernel);
        Running& last = lastToEnd[sharing.of(ref.gpuProcess).group];
        if (last.end > kernel.start) {
            sharing.of(ref.gpuProcess).flags[ref.kernel].concurrent = true;
            sharing.of(last.ref.gpuProcess).flags[last.ref.kernel].concurrent = true;
        }
        if (kernel.end > last.end) {
            last = {ref, kernel.end};
        }
    });
}

std::optional<Nanos> longestOverlapWithinStreams(const GpuProcess& gpuProcess) {
    Nanos longest = 0;
    const Kernel* lastToEnd = nullptr;
    for (const Kernel& kernel : gpuProcess.kernels()) {
        const Nanos overlap = lastToEnd == nullptr ? 0 : std::min(lastToEnd->end, kernel.end) - kernel.start;
        if (overlap > 0 && lastToEnd->stream != kernel.stream) {
            return std::nullopt;
        }
        longest = std::max(longest, overlap);
        if (lastToEnd == nullptr || kernel.end > lastToEnd->end) {
            lastToEnd = &kernel;
        }
    }
    return longest;
}

Overlaps listOverlaps(const Trace& trace, const Sharing& sharing, Span range, std::size_t limit) {
    Overlaps found;
    const auto longer = [](const Overlap& a, const Overlap& b) {
        return std::pair(a.span.length(), b.span.start) > std::pair(b.span.length(), a.span.start);
    };
    const auto keep = [&](const Overlap& overlap) {
        ++found.count;
        if (found.longest.size() == limit && (limit == 0 || !longer(overlap, found.longest.front()))) {
            return;
        }
        found.longest.push_back(overlap);
        std::ranges::push_heap(found.longest, longer);
        if (found.longest.size() > limit) {
            std::ranges::pop_heap(found.longest, longer);
            found.longest.pop_back();
        }
    };
    for (GpuId gpu = 0; gpu < sharing.gpus.size(); ++gpu) {
        std::vector<Running> running;
        forEachByStart(trace, trace.gpuProcessesOn(gpu), [&](KernelRef ref, const Kernel& kernel) {
            std::erase_if(running, [&](const Running& earlier) { return earlier.end <= kernel.start; });
            if (range.contains(kernel.start)) {
                for (const Running& earlier : running) {
                    keep({earlier.ref,
                          ref,
                          {kernel.start, std::min(earlier.end, kernel.end)},
                          sharing.of(earlier.ref.gpuProcess).group == sharing.of(ref.gpuProcess).group});
                }
            }
            running.push_back({ref, kernel.end});
        });
    }
    std::ranges::sort(found.longest, longer);
    return found;
}

void groupConcurrentGpuProcesses(const Trace& trace, std::span<const GpuProcessId> gpuProcesses,
                                 Sharing& sharing) {
    const auto join = [&](GpuProcessId a, GpuProcessId b) {
        const auto [kept, merged] = std::minmax({sharing.of(a).group, sharing.of(b).group});
        for (const GpuProcessId id : gpuProcesses) {
            GpuProcessId& group = sharing.of(id).group;
            group = group == merged ? kept : group;
        }
    };
    std::vector<GpuProcessId> clients;
    std::vector<GpuProcessId> undecided;
    for (const GpuProcessId id : gpuProcesses) {
        sharing.of(id).group = id;
        const std::optional<bool> mps = trace.catalog().fact(trace.processOf(id), facts::kMps);
        if (mps == true) {
            clients.push_back(id);
        }
        if (mps != false && sharing.of(id).source != Source::Measured) {
            undecided.push_back(id);
        }
    }
    for (const GpuProcessId client : clients) {
        join(clients.front(), client);
    }
    if (undecided.size() < 2) {
        return;
    }
    for (const auto& [pair, alternations] : countAlternations(trace, undecided)) {
        if (alternations.proveConcurrency()) {
            join(pair.first, pair.second);
        }
    }
}

}  // namespace slicescope
