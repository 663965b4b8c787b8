#include "analysis/features/stalls/savings/savings.h"

#include "analysis/features/kernels/footprint.h"
#include "analysis/features/stalls/call_roles.h"
#include "analysis/features/stalls/savings/copy_speeds.h"
#include "analysis/features/stalls/savings/schedule.h"
#include "analysis/features/stalls/streams/dependencies.h"
#include "analysis/features/stalls/streams/holds.h"
#include "analysis/model/machine_times.h"
#include "analysis/model/statistics.h"

namespace slicescope {
namespace {

using namespace stalls;

/// Turns the work that starts in a range, and the calls among it, into a Schedule that plays as they ran.
class Scheduler {
public:
    Scheduler(const Trace& trace, GpuProcessId id, std::span<const Hold> holds, const CallRoles& roles,
              const PinnedSpeed& pinned, Span range)
        : list_(trace, id, range),
          gpu_(trace.catalog().gpus()[list_.gpuProcess().gpu()]),
          holds_(holds),
          roles_(roles),
          pinned_(pinned),
          duplex_(list_.gpuProcess(), gpu_, range),
          dependencies_(list_),
          threads_(trace.catalog().threads().size()) {}

    Schedule run() {
        schedule_.duplexSlowdown = duplex_.slowdown();
        origin_.time = list_.inOrder().empty() ? 0 : list_[list_.inOrder().front()].issued();
        origin_.task = add({});
        lastReturn_ = origin_;
        walkInIssueOrder(
            list_, [&](const Call& call) { onCall(call); },
            [&](WorkId id, const Work& work) { onWork(id, work); });
        for (Thread& thread : threads_) {
            closeCall(thread);
        }
        std::ranges::stable_sort(schedule_.links, {}, &Link::from);
        return std::move(schedule_);
    }

private:
    struct Instant {
        TaskId task = kNone;
        Nanos time = 0;
    };
    /// A thread's latest call. It stays open until the next, since it may wait for its own copy.
    struct Thread {
        const Call* call = nullptr;
        CallRole role;
        TaskId entry = kNone;
        TaskId exit = kNone;
        std::vector<WorkId> awaited;
        bool foundGpuBusy = false;
    };

    TaskId add(const Task& task) {
        schedule_.tasks.push_back(task);
        return static_cast<TaskId>(schedule_.tasks.size() - 1);
    }
    void link(const Link& link) { schedule_.links.push_back(link); }

    void onCall(const Call& call) {
        const CallKind kind = list_.trace().kindOf(call);
        const CallRole role = roles_.of(call);
        if (role.flaw != HoldCause::None || (kind != CallKind::Other && kind != CallKind::Query)) {
            Thread& thread = threads_[call.thread];
            const TaskId entry = add({});
            linkEntry(thread, call, entry);
            closeCall(thread);
            thread = {&call, role, entry, add({}), {}, gpuBusyUntil_ > call.end};
            if (kind == CallKind::Sync || (kind == CallKind::Free && role.flaw != HoldCause::None)) {
                thread.awaited = dependencies_.awaitedBy(call);
            }
            returning_.push_back({thread.exit, call.end});
        }
        dependencies_.add(call);
    }

    /// The host's own time stays as it was. But a thread that was away while another made calls is taken to
    /// have waited for that one.
    void linkEntry(const Thread& thread, const Call& call, TaskId entry) {
        std::erase_if(returning_, [&](const Instant& exit) {
            lastReturn_ = exit.time <= call.start && exit.time >= lastReturn_.time ? exit : lastReturn_;
            return exit.time <= call.start;
        });
        const Instant own = thread.call != nullptr ? Instant{thread.exit, thread.call->end} : origin_;
        if (lastReturn_.time - own.time > machine::kLongestLaunchGap) {
            link({own.task, entry});
            link({lastReturn_.task, entry, call.start - lastReturn_.time});
        } else {
            link({own.task, entry, call.start - own.time});
        }
    }

    void closeCall(const Thread& thread) {
        if (thread.call == nullptr) {
            return;
        }
        Nanos doneAt = thread.call->start;
        for (const WorkId id : thread.awaited) {
            doneAt = std::max(doneAt, list_[id].span.end);
        }
        Nanos own = std::max<Nanos>(0, thread.call->end - doneAt);
        // A launch that waits for room in a full queue follows the GPU.
        if (thread.role.flaw == HoldCause::None && thread.foundGpuBusy && own > machine::kLongestLaunchGap &&
            thread.awaited.empty() && !thread.role.waitsOnPurpose) {
            own = machine::kPlainCall;
        }
        const Nanos remedied = std::min(own, machine::kPlainCall);
        link({thread.entry, thread.exit, own, thread.role.flaw, remedied});
        for (const WorkId id : thread.awaited) {
            link({tasks_.at(id), thread.exit, own, thread.role.flaw,
                  thread.role.waitsOnPurpose ? std::optional(remedied) : std::nullopt});
        }
    }

    Task taskOf(WorkId id, const Work& work) const {
        if (const Transfer* copy = frames::transferOf(list_.gpuProcess(), id)) {
            const Engine engine = engineOf(gpu_, copy->kind);
            const Nanos alone = engine == Engine::Any ? work.span.length() : duplex_.aloneTimeOf(*copy);
            const bool isPageable = copy->from == MemoryKind::Pageable || copy->to == MemoryKind::Pageable;
            return {alone, work.span.start, 0, engine,
                    isPageable ? std::max<Nanos>(0, alone - pinned_.timeOf(*copy)) : 0};
        }
        const Footprint footprint =
            footprintOf(list_.trace().launchOf(list_.gpuProcess().kernels()[id]), gpu_);
        return {work.span.length(), work.span.start, footprint.known ? std::min(1.0, footprint.waves) : 1,
                Engine::Compute};
    }

    void onWork(WorkId id, const Work& work) {
        const TaskId task = tasks_[id] = add(taskOf(id, work));
        const std::span<const Dependency> earlier = dependencies_.add(id, work).earlier;
        gpuBusyUntil_ = std::max(gpuBusyUntil_, work.span.end);
        Thread* thread = work.call != nullptr && threads_[work.thread()].call == work.call
                             ? &threads_[work.thread()]
                             : nullptr;
        Nanos ready = thread != nullptr ? submittedAt(work) : kAllTime.start;
        for (const Dependency& one : earlier) {
            ready = std::max(ready, list_[one.work].span.end);
        }
        ready = std::max(ready, origin_.time);

        // The play works out waits for engines by itself. Those that it cannot are kept as they were.
        const Hold* hold = listedHoldOf(holds_, id);
        const HoldCause cause = hold != nullptr ? hold->cause : HoldCause::None;
        const HoldCause flaw = thread != nullptr ? thread->role.flaw : HoldCause::None;
        const bool isKept = hold == nullptr || cause == HoldCause::Unknown || cause == HoldCause::Rival ||
                            (cause == HoldCause::Event && !hold->isRecorded) ||
                            flaw == HoldCause::PageableCopy;
        const Nanos lag =
            std::clamp<Nanos>(work.span.start - ready, 0, isKept ? kAllTime.end : machine::kPlainCall);
        const auto after = [&](TaskId from, Nanos delay) {
            link({from, task, delay + lag, flaw, delay + std::min(lag, machine::kPlainCall)});
        };
        for (const Dependency& one : earlier) {
            if (one.cause == HoldCause::DefaultStream) {
                link({tasks_.at(one.work), task, lag, one.cause});
            } else {
                after(tasks_.at(one.work), 0);
            }
        }
        if (cause == HoldCause::Queue && tasks_.contains(hold->blocker)) {
            link({.from = tasks_.at(hold->blocker), .to = task, .cause = cause, .isFromStart = true});
        }
        if (thread != nullptr) {
            after(thread->entry, std::max<Nanos>(0, submittedAt(work) - work.call->start));
            if ((flaw != HoldCause::None || thread->role.waitsOnPurpose) &&
                work.call->end > work.span.start) {
                thread->awaited.push_back(id);
            }
        } else if (earlier.empty()) {
            after(origin_.task, 0);
        }
    }

    const WorkList list_;
    const Gpu& gpu_;
    const std::span<const Hold> holds_;
    const CallRoles& roles_;
    const PinnedSpeed& pinned_;
    const Duplex duplex_;
    Dependencies dependencies_;
    Schedule schedule_;
    std::unordered_map<WorkId, TaskId> tasks_;
    /// By ThreadId.
    std::vector<Thread> threads_;
    Instant origin_;
    /// The latest return of a call on any thread, and those still to come.
    Instant lastReturn_;
    std::vector<Instant> returning_;
    Nanos gpuBusyUntil_ = kAllTime.start;
};

std::vector<Span> samplesOf(const GpuProcess& gpuProcess, Span range) {
    constexpr std::int64_t kSamples = 4;
    constexpr std::int64_t kWorkInASample = 10'000;
    const std::int64_t work = std::ssize(startingIn(gpuProcess.kernels(), range)) +
                              std::ssize(startingIn(gpuProcess.transfers(), range));
    if (work <= kSamples * kWorkInASample) {
        return {range};
    }
    std::vector<Span> samples;
    for (std::int64_t index = 0; index < kSamples; ++index) {
        const Nanos start = range.start + range.length() / kSamples * index;
        samples.push_back({start, start + scaled(range.length(), fractionOf(kWorkInASample, work))});
    }
    return samples;
}

}  // namespace

std::vector<Saving> estimateSavings(const Trace& trace, GpuProcessId gpuProcess, std::span<const Hold> holds,
                                    Span range, std::span<const HoldCause> causes) {
    if (causes.empty()) {
        return {};
    }
    const CallRoles roles(trace, trace.gpuProcess(gpuProcess));
    const PinnedSpeed pinned(trace.gpuProcess(gpuProcess), trace.catalog().gpus()[trace.gpuOf(gpuProcess)]);
    std::vector<Schedule> schedules;
    Nanos sampled = 0;
    for (const Span& sample : samplesOf(trace.gpuProcess(gpuProcess), range)) {
        schedules.push_back(Scheduler(trace, gpuProcess, holds, roles, pinned, sample).run());
        sampled += sample.length();
    }
    std::erase_if(schedules, [](const Schedule& schedule) { return !play(schedule, {}); });
    const auto lengthWith = [&](Remedies remedies) {
        Nanos sum = 0;
        for (const Schedule& schedule : schedules) {
            sum += play(schedule, remedies).value_or(0);
        }
        return sum;
    };
    // Comparing two plays, and not one with the trace, cancels what the model gets wrong in both.
    Nanos length = lengthWith({});
    const double scale = fractionOf(range.length(), std::max(length, sampled));
    std::vector<Saving> savings;
    for (const HoldCause cause : causes) {
        savings.push_back({cause, length - lengthWith(Remedies().set(static_cast<std::size_t>(cause)))});
    }
    std::ranges::stable_sort(savings, std::greater(), &Saving::time);
    Remedies applied;
    for (Saving& saving : savings) {
        const Nanos shorter =
            std::min(length, lengthWith(applied.set(static_cast<std::size_t>(saving.cause))));
        saving.time = scaled(std::exchange(length, shorter) - shorter, scale);
    }
    return savings;
}

}  // namespace slicescope
