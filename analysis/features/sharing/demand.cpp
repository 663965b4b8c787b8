#include "analysis/features/sharing/demand.h"

#include <bit>
#include <map>
#include <set>

#include "analysis/model/machine_times.h"

namespace slicescope {
namespace {

/// An idle GPU starts a copy sooner than this, and a rival's stay with its switches takes longer.
constexpr Nanos kLeastWait = 100'000;

/// The driver picks a copy's path by its direction, its memory and its size, here in steps of 16.
auto kindOf(const Transfer& copy) {
    const auto bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(copy.bytes)));
    return std::tuple(copy.channel, copy.kind, copy.from, copy.to, (bits + 3) / 4);
}

/// What the trace shows of one kind of copy.
struct Conduct {
    bool sharesChannel = false;
    std::int64_t all = 0;
    std::int64_t waited = 0;
    std::int64_t ranBeside = 0;

    /// One or two waits may be chance, and so may a stray timestamp in twenty.
    bool takesTurns() const {
        return sharesChannel ? 20 * ranBeside <= all : waited >= 3 && 20 * ranBeside <= waited;
    }
};

/// Whether an event begins in the span, or the last to begin before it ends there.
template <class Event>
bool hasEdgeIn(std::span<const Event> events, Span span) {
    const auto next = std::ranges::lower_bound(events, span.start, {}, &Event::start);
    return (next != events.end() && next->start < span.end) ||
           (next != events.begin() && span.contains(next[-1].end));
}

/// Tells who held the GPU around one process's copies: by its records, or else by the rivals' work.
class Witness {
public:
    Witness(const Trace& trace, std::span<const GpuProcessId> gpuProcesses, const Sharing& sharing,
            GpuProcessId id)
        : own_(sharing.of(id)) {
        for (const GpuProcessId other : gpuProcesses) {
            if (sharing.of(other).group != own_.group) {
                rivals_.push_back(&trace.gpuProcess(other));
            }
        }
    }

    bool ranBesideRival(Nanos start) const {
        const Span around{start - machine::kSideBySide, start + machine::kSideBySide};
        if (own_.sourceAt(start) == Source::Measured) {
            return own_.held.coverage(around) == 0;
        }
        return std::ranges::any_of(rivals_, [&](const GpuProcess* rival) {
            return hasEdgeIn(rival->kernels(), around) || hasEdgeIn(rival->transfers(), around);
        });
    }

    bool waitedForRival(Span wait) const {
        if (wait.length() < kLeastWait) {
            return false;
        }
        if (own_.sourceAt(wait.end) == Source::Measured) {
            return own_.held.coverage(wait) < wait.length() / 2;
        }
        return std::ranges::any_of(
            rivals_, [&](const GpuProcess* rival) { return hasEdgeIn(rival->kernels(), wait); });
    }

private:
    const GpuProcessSharing& own_;
    std::vector<const GpuProcess*> rivals_;
};

void addCopiesOf(const GpuProcess& gpuProcess, GpuProcessId id, const Witness& witness,
                 std::vector<TurnCopy>& found) {
    std::map<decltype(kindOf({})), Conduct> kinds;
    std::vector<std::pair<TurnCopy, const Conduct*>> candidates;
    std::set<std::uint32_t> kernelChannels;
    std::uint32_t lastChannel = kNone;
    auto kernels = gpuProcess.kernels();
    Nanos kernelsUntil = kAllTime.start;
    Nanos copiesUntil = kAllTime.start;
    for (const Transfer& copy : gpuProcess.transfers()) {
        for (; !kernels.empty() && kernels.front().start <= copy.start; kernels = kernels.subspan(1)) {
            kernelsUntil = std::max(kernelsUntil, kernels.front().end);
            if (std::exchange(lastChannel, kernels.front().channel) != lastChannel) {
                kernelChannels.insert(lastChannel);
            }
        }
        // Any of the process's own work may be what it waited for, through an event or an engine.
        const Nanos freeAt =
            std::max(kernelsUntil, std::exchange(copiesUntil, std::max(copiesUntil, copy.end)));
        if (kernelsUntil <= copy.start && copy.end < kernelsUntil + machine::kSideBySide) {
            continue;
        }
        const Call* call = gpuProcess.callOf(copy);
        const auto readyAfter = [&](Nanos Call::*edge) {
            return call == nullptr ? copy.start : std::min(copy.start, std::max(call->*edge, freeAt));
        };
        Conduct& conduct = kinds[kindOf(copy)];
        ++conduct.all;
        conduct.ranBeside += witness.ranBesideRival(copy.start) ? 1 : 0;
        // A call that has not returned may still be staging pageable memory, so that proves no wait.
        conduct.waited += witness.waitedForRival({readyAfter(&Call::end), copy.start}) ? 1 : 0;
        const bool blocked = call != nullptr && call->end >= copy.end;
        candidates.push_back(
            {{copy.start, copy.end, readyAfter(blocked ? &Call::start : &Call::end), id}, &conduct});
    }
    kernelChannels.insert(gpuProcess.kernels().back().channel);
    for (auto& [kind, conduct] : kinds) {
        conduct.sharesChannel = std::get<0>(kind) != kNone && kernelChannels.contains(std::get<0>(kind));
    }
    for (const auto& [copy, conduct] : candidates) {
        if (conduct->takesTurns()) {
            found.push_back(copy);
        }
    }
}

}  // namespace

SpanSet demandOf(const GpuProcess& gpuProcess) {
    // No switch fits into a pause this short, and bridging them saves a span for every kernel.
    constexpr Nanos kPause = 10'000;
    std::vector<Span> merged;
    forEachReadyKernel(gpuProcess, [&](const Kernel& kernel, Nanos ready) {
        Span span{ready, kernel.end};
        for (; !merged.empty() && merged.back().end + kPause >= span.start; merged.pop_back()) {
            span = span.hullWith(merged.back());
        }
        merged.push_back(span);
    });
    SpanSet demand;
    for (const Span& span : merged) {
        demand.append(span);
    }
    return demand;
}

bool wasNextInQueue(const Trace& trace, const GpuProcess& gpuProcess, std::size_t kernel, Nanos time) {
    constexpr std::ptrdiff_t kMostCallsBetween = 64;
    if (kernel == 0 || kernel >= gpuProcess.kernels().size()) {
        return false;
    }
    const Kernel& before = gpuProcess.kernels()[kernel - 1];
    const Kernel& next = gpuProcess.kernels()[kernel];
    const Call* from = gpuProcess.callOf(before);
    const Call* to = gpuProcess.callOf(next);
    if (before.stream != next.stream || from == nullptr || to == nullptr || to < from ||
        to - from > kMostCallsBetween || to->end + machine::kSurelyQueued > time) {
        return false;
    }
    const auto holdsUpAStream = [&](const Call& call) {
        return &call != from && call.thread == to->thread && trace.kindOf(call) != CallKind::Other &&
               trace.kindOf(call) != CallKind::EventRecord && trace.kindOf(call) != CallKind::Query;
    };
    return std::none_of(from, to, holdsUpAStream) &&
           startingIn(gpuProcess.transfers(), {before.start, next.start}).empty();
}

std::vector<TurnCopy> findTurnCopies(const Trace& trace, std::span<const GpuProcessId> gpuProcesses,
                                     const Sharing& sharing) {
    std::vector<TurnCopy> found;
    for (const GpuProcessId id : gpuProcesses) {
        if (!trace.gpuProcess(id).kernels().empty()) {
            addCopiesOf(trace.gpuProcess(id), id, Witness(trace, gpuProcesses, sharing, id), found);
        }
    }
    return found;
}

void addToDemand(std::span<const TurnCopy> copies, Sharing& sharing) {
    std::map<GpuProcessId, std::vector<Span>> waits;
    for (const TurnCopy& copy : copies) {
        if (copy.start - copy.ready >= kLeastWait) {
            waits[copy.gpuProcess].push_back({copy.ready, copy.end});
        }
    }
    for (auto& [id, spans] : waits) {
        SpanSet& demand = sharing.of(id).demand;
        spans.insert(spans.end(), demand.spans().begin(), demand.spans().end());
        demand = SpanSet::of(std::move(spans));
    }
}

}  // namespace slicescope
