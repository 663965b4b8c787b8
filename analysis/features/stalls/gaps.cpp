#include "analysis/features/stalls/gaps.h"

#include "analysis/features/sharing/blame/losses.h"
#include "analysis/features/stalls/call_roles.h"
#include "analysis/features/stalls/gap_canvas.h"
#include "analysis/features/stalls/idle.h"
#include "analysis/features/stalls/streams/holds.h"
#include "analysis/features/stalls/streams/open_events.h"
#include "analysis/model/machine_times.h"
#include "collector/base/progress.h"
#include "collector/events/overhead_kind.h"

namespace slicescope {
namespace {

using namespace stalls;
using frames::Work;

/// Nothing for a full command buffer, which is the GPU's doing, or for a pause, which is claimed apart.
std::optional<GapCause> causeOfOverhead(std::string_view name) {
    switch (classifyOverhead(name)) {
        case OverheadKind::ModuleLoad: return GapCause::ModuleLoad;
        case OverheadKind::Profiler: return GapCause::Profiler;
        case OverheadKind::Paused:
        case OverheadKind::CommandBufferFull: break;
    }
    return std::nullopt;
}

GapCause causeOfFlaw(HoldCause flaw) {
    return flaw == HoldCause::PageableCopy ? GapCause::PageableCopy : GapCause::ImplicitSync;
}

/// What a thread has been through since it last waited for the GPU on purpose.
struct ThreadArrears {
    /// The time for which calls held it while the GPU was busy. Otherwise it would be that far ahead.
    Nanos arrears = 0;
    GapCause cause = GapCause::ImplicitSync;
};

class GapSplitter {
public:
    GapSplitter(const Trace& trace, const Sharing& sharing, GpuProcessId id, const GpuProcessStalls& stalls)
        : trace_(trace),
          gpuProcess_(trace.gpuProcess(id)),
          host_(trace.host(gpuProcess_.process())),
          stalls_(stalls),
          stays_(sharing.gpus[gpuProcess_.gpu()].stays),
          group_(sharing.of(id).group),
          roles_(trace, gpuProcess_),
          lateAfter_(sleepsInSyncs(trace, sharing, id) ? machine::kLateAfterSleep
                                                       : machine::kLateWhileSpinning),
          eventCost_(trace.catalog().fact(gpuProcess_.process(), facts::kEventCost).value_or(0)),
          threads_(trace.catalog().threads().size()) {
        forEachLoss(trace, sharing, id, kAllTime, [&](const Loss& loss) {
            if (!loss.inKernel) {
                losses_.push_back({loss.span.start, loss.span.end, loss.rival});
            }
        });
        for (GpuProcessId other = 0; other < trace.gpuProcesses().size(); ++other) {
            if (other != id && trace.processOf(other) == gpuProcess_.process()) {
                otherGpus_.push_back(&sharing.of(other).demand);
            }
        }
        for (const MemoryEvent& event : host_.memoryEvents()) {
            using enum MemoryEvent::Kind;
            if (event.kind == MigrationToHost || event.kind == MigrationToDevice ||
                event.kind == GpuFaultGroup) {
                migrating_.append(spanOf(event));
            }
        }
    }

    /// Idle spans must come in order.
    template <class Visit>
    void split(Span idle, WorkId next, Visit visit) {
        const Work work = next != kNone ? frames::workOf(trace_, gpuProcess_, next) : Work{};

        canvas_.reset(idle);
        claimForOthers(idle, work);
        if (work.call != nullptr) {
            const Span onHost = idle.clippedTo({idle.start, work.call->end});
            const bool followsWait = claimForCalls(onHost, *work.call);
            const bool isLate = claimForHost(onHost, *work.call);
            claimForLaunch(idle, next, work,
                           followsWait ? GapCause::Sync
                           : isLate    ? GapCause::Dispatch
                                       : GapCause::LaunchBound);
        }
        for (const GapCanvas::Part& part : canvas_.parts()) {
            const GapCause cause = part.cause.value_or(GapCause::Unknown);
            if (cause == GapCause::HostLate || cause == GapCause::Headroom) {
                splitByRange(part.span, work.thread(), [&](Span span, StringId range) {
                    visit(Gap{span.start, span.end, next, range, cause});
                });
            } else {
                visit(Gap{part.span.start, part.span.end, next, 0, cause});
            }
        }
    }

private:
    /// How long a call held its thread for no good reason.
    static Nanos heldBy(const Call& call, CallRole role) {
        const bool counts = role.flaw != HoldCause::None && !role.waitsOnPurpose &&
                            call.end - call.start > machine::kStartLatency;
        return counts ? call.end - call.start : 0;
    }

    void follow(const Call& call) {
        const CallRole role = roles_.of(call);
        ThreadArrears& thread = threads_[call.thread];
        if (role.waitsOnPurpose) {
            thread = {};
        } else if (const Nanos held = heldBy(call, role); held > 0) {
            thread = {thread.arrears + held, causeOfFlaw(role.flaw)};
        }
    }

    /// What is not the program's own doing comes first.
    void claimForOthers(Span idle, const Work& work) {
        const Span steady = stalls_.rhythm.steady;
        for (const Span& pause : touching(host_.pausedOnGpu().spans(), idle)) {
            canvas_.claim(pause, GapCause::Paused);
        }
        for (const Overhead* overhead : overheads_.reaching(idle)) {
            const auto cause = causeOfOverhead(trace_.catalog().text(overhead->name));
            const bool isInTheWay = overhead->thread == work.thread() || !steady.contains(overhead->start);
            if (cause && isInTheWay) {
                canvas_.claim(spanOf(*overhead), *cause);
            }
        }
        for (const Span& unknown : touching(host_.missingWork().unknown.spans(), idle)) {
            canvas_.claim(unknown, GapCause::Unknown);
        }
        while (nextLoss_ < losses_.size() && losses_[nextLoss_].end <= idle.start) {
            ++nextLoss_;
        }
        for (std::size_t index = nextLoss_; index < losses_.size() && losses_[index].start < idle.end;
             ++index) {
            claimForRival(losses_[index]);
        }
        for (const Span& migration : touching(migrating_.spans(), idle)) {
            canvas_.claim(migration, GapCause::Migration);
        }
        if (idle.start < steady.start || idle.end > steady.end) {
            canvas_.claim({kAllTime.start, steady.start}, GapCause::SetUp);
            canvas_.claim({steady.end, kAllTime.end}, GapCause::SetUp);
        }
    }

    void claimForRival(const Stay& stay) {
        const bool isTraced =
            stay.gpuProcess != kNone && !trace_.gpuProcess(stay.gpuProcess).kernels().empty();
        canvas_.claim(spanOf(stay), isTraced ? GapCause::Rival : GapCause::UntracedRival);
    }

    /// Returns whether one of them was a wait for the GPU.
    bool claimForCalls(Span onHost, const Call& launch) {
        bool hasWait = false;
        for (const Call* call :
             calls_.reaching({onHost.start, launch.start + 1}, [&](const Call& one) { follow(one); })) {
            const CallRole role = roles_.of(*call);
            const bool isWait = role.waitsOnPurpose && call->end <= launch.start;
            const bool hasWaited = isWait && call->start < onHost.start;
            // Another thread may be the one that waits for the GPU, and then wakes the launching one.
            if (call->start > launch.start || (call->thread != launch.thread && !hasWaited)) {
                continue;
            }
            const Span part = spanOf(*call).clippedTo(onHost);
            if (role.flaw != HoldCause::None) {
                const Nanos claimed = canvas_.claim(part, causeOfFlaw(role.flaw));
                threads_[call->thread].arrears -= std::min(claimed, heldBy(*call, role));
            } else if (trace_.kindOf(*call) == CallKind::ModuleLoad) {
                canvas_.claim(part, GapCause::ModuleLoad);
            } else if (isWait) {
                claimForWait(part, hasWaited);
            }
            hasWait = hasWait || isWait;
        }
        return hasWait;
    }

    /// For the part of a synchronisation that came after this GPU's work had ended.
    void claimForWait(Span part, bool hasWaited) {
        for (const SpanSet* busy : otherGpus_) {
            if (const auto spans = touching(busy->spans(), part); !spans.empty()) {
                canvas_.claim(part.clippedTo({part.start, spans.back().end}), GapCause::Event);
            }
        }
        // The GPU signals the end of work only while the process has its turn.
        for (const Stay& stay :
             part.length() > lateAfter_ ? touching(stays_, part) : std::span<const Stay>()) {
            if (stay.gpuProcess != group_ && stay.end <= part.end) {
                claimForRival({part.start, stay.end, stay.gpuProcess});
            }
        }
        const bool isLate = hasWaited && canvas_.unclaimedIn(part) > lateAfter_;
        canvas_.claim(part, isLate ? GapCause::SyncWakeup : GapCause::Sync);
    }

    /// Returns whether the host was away for long.
    bool claimForHost(Span onHost, const Call& launch) {
        if (onHost.empty()) {
            return false;
        }
        ThreadArrears& thread = threads_[launch.thread];
        const Span away = onHost.clippedTo({onHost.start, launch.start});
        const bool isLate = canvas_.unclaimedIn(away) >= machine::kLongestLaunchGap;
        for (const Span& rest :
             isLate ? touching(stalls_.rhythm.rests.spans(), away) : std::span<const Span>()) {
            canvas_.claim(rest.clippedTo(away), GapCause::Headroom);
            thread.arrears = 0;
        }
        if (thread.arrears > 0) {
            const Nanos stillToCome = std::min(heldBy(launch, roles_.of(launch)), launch.end - onHost.end);
            thread.arrears -= canvas_.claimLast(onHost, thread.arrears - stillToCome, thread.cause);
        }
        if (isLate) {
            canvas_.claim(away, GapCause::HostLate);
        }
        return isLate;
    }

    /// For what is left: the way of the next work through its launch to the SMs. If the GPU was waiting for
    /// that launch, the cause is `ifAwaited`.
    void claimForLaunch(Span idle, WorkId next, const Work& work, GapCause ifAwaited) {
        const CallKind kind = trace_.kindOf(*work.call);
        GapCause cause = work.call->end > std::min(idle.start, idle.end - machine::kOnItsWay)
                             ? ifAwaited
                             : GapCause::Dispatch;
        // Slowly issued copies are cured by fewer copies, and not by what cures slow launches.
        if (cause == GapCause::LaunchBound && kind != CallKind::Launch && kind != CallKind::Memset) {
            cause = kind == CallKind::Copy ? GapCause::Copy : GapCause::Dispatch;
        }
        if (cause == GapCause::Dispatch) {
            canvas_.claim(Span{idle.start, idle.start + std::clamp<Nanos>(eventCost_, 0, idle.length())},
                          GapCause::Profiler);
        }
        const Span launching = spanOf(*work.call).clippedTo(idle);
        const Span queued = idle.clippedTo({work.call->end, idle.end});
        canvas_.claim({idle.start, launching.start}, cause);
        // Nothing tells what a single launch does for longer than this.
        if (kind == CallKind::GraphLaunch || launching.length() < machine::kLongestLaunchGap) {
            canvas_.claim(launching, cause);
        }
        const Hold* hold =
            queued.length() > machine::kStartLatency ? listedHoldOf(stalls_.holds, next) : nullptr;
        if (hold != nullptr && hold->cause == HoldCause::Event) {
            canvas_.claim(queued, GapCause::Event);
        } else if (queued.length() <= machine::kSlowStart) {
            canvas_.claim(queued, queued.length() <= machine::kStartLatency ? cause : GapCause::Dispatch);
        }
    }

    /// Visits the parts of the span in order, each with the innermost range that the thread was in, or 0.
    template <class Visit>
    void splitByRange(Span span, ThreadId thread, Visit visit) {
        std::vector<const Range*> open;
        const auto advanceTo = [&](Nanos time) {
            while (span.start < time) {
                for (; !open.empty() && open.back()->end <= span.start; open.pop_back()) {
                }
                const Nanos end = open.empty() ? time : std::min(time, open.back()->end);
                visit(Span{std::exchange(span.start, end), end},
                      open.empty() ? StringId() : open.back()->name);
            }
        };
        for (const Range* range : ranges_.reaching(span)) {
            if (range->thread == thread && !range->isMark) {
                advanceTo(std::min(range->start, span.end));
                open.push_back(range);
            }
        }
        advanceTo(span.end);
    }

    const Trace& trace_;
    const GpuProcess& gpuProcess_;
    const HostProcess& host_;
    const GpuProcessStalls& stalls_;
    const std::span<const Stay> stays_;
    const GpuProcessId group_;
    const CallRoles roles_;
    const Nanos lateAfter_;
    /// What hooks add behind each piece of work.
    const Nanos eventCost_;
    /// The rivals' stays, as far as they kept a launch from starting.
    std::vector<Stay> losses_;
    std::size_t nextLoss_ = 0;
    std::vector<const SpanSet*> otherGpus_;
    SpanSet migrating_;
    OpenEvents<Call> calls_{host_.calls()};
    OpenEvents<Overhead> overheads_{host_.overheads()};
    OpenEvents<Range> ranges_{host_.ranges()};
    /// By ThreadId.
    std::vector<ThreadArrears> threads_;

    GapCanvas canvas_;
};

template <class Event>
void widen(std::optional<Span>& extent, std::span<const Event> events) {
    if (!events.empty()) {
        widenHull(extent, hullOfSorted(events));
    }
}

}  // namespace

Span extentOf(const Trace& trace, GpuProcessId gpuProcess) {
    std::optional<Span> extent;
    widen(extent, trace.gpuProcess(gpuProcess).kernels());
    widen(extent, trace.gpuProcess(gpuProcess).transfers());
    if (extent) {
        widen(extent, trace.host(trace.processOf(gpuProcess)).calls());
    }
    return extent.value_or(Span{});
}

void forEachGap(const Trace& trace, const Sharing& sharing, GpuProcessId gpuProcess,
                const GpuProcessStalls& stalls, Span range, const std::function<void(const Gap&)>& visit) {
    GapSplitter splitter(trace, sharing, gpuProcess, stalls);
    Gap open;
    const auto close = [&] {
        if (const Span inside = spanOf(open).clippedTo(range); !inside.empty()) {
            visit({inside.start, inside.end, open.work, open.range, open.cause});
        }
    };
    const auto add = [&](const Gap& gap) {
        if (gap.start == open.end && gap.cause == open.cause && gap.range == open.range &&
            open.end > open.start) {
            open.end = gap.end;
        } else {
            close();
            open = gap;
        }
    };
    // What a thread went through before the range bears on the gaps within it.
    forEachStretchWithoutKernels(
        trace.gpuProcess(gpuProcess), extentOf(trace, gpuProcess),
        [&](Span idle, WorkId next) {
            checkCancelled();
            if (idle.start < range.end) {
                splitter.split(idle, next, add);
            }
        },
        [&](Span copying, WorkId copy) {
            add({copying.start, copying.end, copy, 0, GapCause::Copy});
        });
    close();
}

}  // namespace slicescope
