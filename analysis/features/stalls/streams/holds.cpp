#include "analysis/features/stalls/streams/holds.h"

#include "analysis/features/kernels/footprint.h"
#include "analysis/features/sharing/blame/losses.h"
#include "analysis/features/stalls/call_roles.h"
#include "analysis/features/stalls/streams/dependencies.h"
#include "analysis/features/stalls/streams/engines.h"
#include "analysis/model/machine_times.h"

namespace slicescope {
namespace {

using namespace stalls;

/// Work as a hardware queue sees it.
struct Queued {
    Span span;
    /// From when on nothing at the head of its queue was waiting for other work.
    Nanos clearAt = 0;
    /// The work at that head, which may be itself.
    WorkId head = 0;
    StreamId stream = 0;
    std::uint32_t channel = kNone;
    Engine engine = Engine::Any;
};

/// The time for which calls have held a thread since it last waited on purpose.
struct Arrears {
    Nanos time = 0;
    HoldCause cause = HoldCause::None;
    WorkId blocker = kNone;
    /// The latest such call. It delays the work after it, and not its own.
    const Call* call = nullptr;
};

class HoldFinder {
public:
    HoldFinder(const Trace& trace, const Sharing& sharing, GpuProcessId id)
        : list_(trace, id),
          gpuProcess_(trace.gpuProcess(id)),
          gpu_(trace.catalog().gpus()[gpuProcess_.gpu()]),
          roles_(trace, gpuProcess_),
          dependencies_(list_),
          lost_(lostTimeOf(trace, sharing, id)),
          arrears_(trace.catalog().threads().size()) {
        for (const Transfer& transfer : gpuProcess_.transfers()) {
            if (const Engine engine = engineOf(gpu_, transfer.kind); engine != Engine::Any) {
                copying_.at(static_cast<std::size_t>(engine)).append(spanOf(transfer));
            }
        }
    }

    std::vector<Hold> run() {
        walkInIssueOrder(
            list_, [&](const Call& call) { onCall(call); },
            [&](WorkId id, const Work& work) { onWork(id, work); });
        std::ranges::sort(holds_, {}, &Hold::work);
        holds_.shrink_to_fit();
        return std::move(holds_);
    }

private:
    void onCall(const Call& call) {
        const CallRole role = roles_.of(call);
        Arrears& arrears = arrears_[call.thread];
        if (role.waitsOnPurpose) {
            arrears = {};
        } else if (role.flaw != HoldCause::None && call.end - call.start > machine::kStartLatency) {
            arrears.time += call.end - call.start;
            arrears.cause = role.flaw;
            arrears.call = &call;
            if (list_.trace().kindOf(call) == CallKind::Free) {
                const std::vector<WorkId> awaited = dependencies_.awaitedBy(call);
                const auto last =
                    std::ranges::max_element(awaited, {}, [&](WorkId id) { return list_[id].span.end; });
                arrears.blocker = last != awaited.end() ? *last : arrears.blocker;
            }
        }
        dependencies_.add(call);
    }

    void onWork(WorkId id, const Work& work) {
        const Dependencies::Needs needs = dependencies_.add(id, work);
        if (work.call == nullptr) {
            return;
        }
        // Each cause in turn moves the possible start on, and the one that moves it furthest is named.
        Hold longest;
        Nanos longestDelay = machine::kStartLatency;
        const auto offer = [&](const Hold& hold, Nanos until) {
            if (hold.cause != HoldCause::None && until - hold.ready > longestDelay) {
                longestDelay = until - hold.ready;
                longest = hold;
            }
        };
        Nanos ready = submittedAt(work);
        Nanos needsMetAt = kAllTime.start;
        for (const HoldCause cause : {HoldCause::OwnStream, HoldCause::Event, HoldCause::DefaultStream}) {
            const auto [end, blocker] = lastToEnd(needs.earlier, cause);
            if (cause != HoldCause::OwnStream && end > ready) {
                offer({ready, id, blocker, cause, true}, end);
            }
            needsMetAt = std::max(needsMetAt, end);
            ready = std::min(work.span.start, std::max(ready, end));
        }
        Arrears& arrears = arrears_[work.call->thread];
        const bool isOwnCall = arrears.call == work.call;
        if (const Nanos late = arrears.time - (isOwnCall ? spanOf(*work.call).length() : 0); late > 0) {
            offer({std::max(needsMetAt, submittedAt(work) - late), id, arrears.blocker, arrears.cause, true},
                  submittedAt(work));
        }
        Queued queued{work.span, ready, id, work.stream, channelOf(id), engineFor(id)};
        if (work.span.start - ready > machine::kStartLatency &&
            list_.trace().kindOf(*work.call) != CallKind::GraphLaunch) {
            offer(isOwnCall && arrears.cause == HoldCause::PageableCopy
                      ? Hold{ready, id, kNone, HoldCause::PageableCopy, true}
                      : explainWait(queued, needs.waitsBlindly),
                  work.span.start);
        }
        arrears.blocker = isOwnCall ? id : arrears.blocker;
        recent_.at(issued_++ % recent_.size()) = queued;
        if (longest.cause != HoldCause::None) {
            holds_.push_back(longest);
        }
    }

    std::pair<Nanos, WorkId> lastToEnd(std::span<const Dependency> earlier, HoldCause cause) const {
        std::pair<Nanos, WorkId> last{kAllTime.start, kNone};
        for (const Dependency& one : earlier) {
            last = one.cause == cause ? std::max(last, {list_[one.work].span.end, one.work}) : last;
        }
        return last;
    }

    /// For work that was launched and had all it needed. If its queue was blocked, notes by what.
    Hold explainWait(Queued& work, bool waitsBlindly) const {
        const Span wait{work.clearAt, work.span.start};
        Hold hold{wait.start, work.head, kNone, HoldCause::Unknown};
        if (work.engine == Engine::Compute && 2 * lost_.coverage(wait) > wait.length()) {
            hold.cause = HoldCause::Rival;
        } else if (const WorkId copy = copyInTheWay(work.engine, wait); copy != kNone) {
            hold = {wait.start, hold.work, copy, HoldCause::CopyEngine};
        } else if (waitsBlindly) {
            hold.cause = HoldCause::Event;
        } else if (const WorkId kernel = work.engine == Engine::Compute ? kernelInTheWay(wait) : kNone;
                   kernel != kNone) {
            hold = {wait.start, hold.work, kernel, HoldCause::FullSms};
        } else if (const Queued* ahead = blockedAhead(work)) {
            hold = {wait.start, hold.work, ahead->head, HoldCause::Queue, work.channel != kNone};
            work.clearAt = ahead->clearAt;
            work.head = ahead->head;
        } else if (wait.length() <= machine::kSlowStart) {
            hold.cause = HoldCause::None;
        }
        return hold;
    }

    static bool isCopyEngine(Engine engine) { return engine == Engine::Upload || engine == Engine::Download; }

    /// Allows for the pauses between one copy and the next.
    bool wasBusyThroughout(Engine engine, Span span) const {
        const Nanos busy = copying_.at(static_cast<std::size_t>(engine)).coverage(span);
        return span.length() - busy <= machine::kStartLatency + busy / 20;
    }

    WorkId copyInTheWay(Engine engine, Span wait) const {
        if (!isCopyEngine(engine) || !wasBusyThroughout(engine, wait)) {
            return kNone;
        }
        const auto before = startingBefore(gpuProcess_.transfers(), wait.end);
        const std::size_t first = before.size() - std::min(before.size(), recent_.size());
        for (std::size_t index = before.size(); index-- > first;) {
            if (engineOf(gpu_, before[index].kind) == engine) {
                return frames::idOf(gpuProcess_, before[index]);
            }
        }
        return kNone;
    }

    /// The kernel that began last, if those that ran late in the wait left no SM free.
    WorkId kernelInTheWay(Span wait) const {
        constexpr double kFull = 0.9;
        constexpr std::size_t kMostAtOnce = 128;
        const auto before = startingBefore(gpuProcess_.kernels(), wait.end);
        double waves = 0;
        WorkId last = kNone;
        const std::size_t first = before.size() - std::min(before.size(), kMostAtOnce);
        for (std::size_t index = before.size(); index-- > first;) {
            if (before[index].end > wait.end - machine::kStartLatency) {
                waves += footprintOf(list_.trace().launchOf(before[index]), gpu_).waves;
                last = last == kNone ? static_cast<WorkId>(index) : last;
            }
        }
        return waves >= kFull ? last : kNone;
    }

    /// Earlier work of another stream that was still waiting when this was ready, and that this then
    /// followed.
    const Queued* blockedAhead(const Queued& work) const {
        for (std::size_t back = 1; back <= std::min(issued_, recent_.size()); ++back) {
            const Queued& ahead = recent_.at((issued_ - back) % recent_.size());
            const bool hasChannels = work.channel != kNone && ahead.channel != kNone;
            if (ahead.stream == work.stream || ahead.clearAt < work.clearAt + machine::kStartLatency ||
                ahead.span.start > work.span.start + machine::kStartLatency ||
                (hasChannels ? ahead.channel != work.channel : ahead.engine != work.engine)) {
                continue;
            }
            const bool followed =
                isCopyEngine(work.engine)
                    ? wasBusyThroughout(work.engine,
                                        {std::min(ahead.span.start, work.span.start), work.span.start})
                    : std::min(std::abs(work.span.start - ahead.span.start),
                               std::abs(work.span.start - ahead.span.end)) <= machine::kStartLatency;
            if (followed || hasChannels) {
                return &ahead;
            }
        }
        return nullptr;
    }

    std::uint32_t channelOf(WorkId id) const {
        const Transfer* transfer = frames::transferOf(gpuProcess_, id);
        return transfer != nullptr ? transfer->channel : gpuProcess_.kernels()[id].channel;
    }
    Engine engineFor(WorkId id) const {
        const Transfer* transfer = frames::transferOf(gpuProcess_, id);
        return transfer != nullptr ? engineOf(gpu_, transfer->kind) : Engine::Compute;
    }

    const WorkList list_;
    const GpuProcess& gpuProcess_;
    const Gpu& gpu_;
    const CallRoles roles_;
    Dependencies dependencies_;
    SpanSet lost_;
    /// By Engine.
    std::array<SpanSet, 2> copying_;
    /// By ThreadId.
    std::vector<Arrears> arrears_;
    std::array<Queued, 512> recent_;
    std::size_t issued_ = 0;
    std::vector<Hold> holds_;
};

template <class Event>
const Event* lastInStream(std::span<const Event> events, const Work& work) {
    const auto before = startingBefore(events, work.span.start);
    const auto found = std::ranges::find(before.rbegin(), before.rend(), work.stream, &Event::stream);
    return found == before.rend() ? nullptr : &*found;
}

}  // namespace

std::vector<Hold> findHolds(const Trace& trace, const Sharing& sharing, GpuProcessId gpuProcess) {
    if (trace.host(trace.processOf(gpuProcess)).calls().empty()) {
        return {};
    }
    return HoldFinder(trace, sharing, gpuProcess).run();
}

const Hold* listedHoldOf(std::span<const Hold> holds, WorkId work) {
    const auto found = std::ranges::lower_bound(holds, work, {}, &Hold::work);
    return found != holds.end() && found->work == work ? &*found : nullptr;
}

Hold holdOf(const Trace& trace, const GpuProcess& gpuProcess, std::span<const Hold> holds, WorkId work,
            WorkId previous) {
    if (const Hold* listed = listedHoldOf(holds, work)) {
        return *listed;
    }
    const Work own = frames::workOf(trace, gpuProcess, work);
    const Nanos freeAt =
        previous == kNone ? kAllTime.start : frames::workOf(trace, gpuProcess, previous).span.end;
    if (own.call == nullptr) {
        const bool followed = freeAt > own.span.start - machine::kStartLatency;
        return {own.span.start, work, followed ? previous : kNone,
                followed ? HoldCause::OwnStream : HoldCause::Unknown};
    }
    const bool waited = freeAt > submittedAt(own);
    return {submittedAt(own), work, waited ? previous : kNone,
            waited ? HoldCause::OwnStream : HoldCause::None, true};
}

WorkId previousInStream(const Trace& trace, const GpuProcess& gpuProcess, WorkId work) {
    const Work own = frames::workOf(trace, gpuProcess, work);
    const Kernel* kernel = lastInStream(gpuProcess.kernels(), own);
    const Transfer* transfer = lastInStream(gpuProcess.transfers(), own);
    if (transfer != nullptr && (kernel == nullptr || transfer->start > kernel->start)) {
        return frames::idOf(gpuProcess, *transfer);
    }
    return kernel != nullptr ? static_cast<WorkId>(kernel - gpuProcess.kernels().data()) : kNone;
}

}  // namespace slicescope
