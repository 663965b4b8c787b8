#include <deque>

#include "analysis/features/host/thread_history.h"
#include "analysis/features/what_if/model/laps.h"
#include "analysis/features/what_if/model/work_tasks.h"
#include "analysis/model/machine_times.h"
#include "analysis/model/statistics.h"

namespace slicescope::what_if {
namespace {

using Need = ModelDraft::Need;

/// Half the spread of the medians of its parts, as a share of their middle.
double driftOf(std::span<const Nanos> times) {
    constexpr std::size_t kParts = 10;
    constexpr std::size_t kLeastInAPart = 20;
    std::vector<Nanos> medians;
    for (const std::size_t size = std::max(kLeastInAPart, times.size() / kParts); times.size() >= size;
         times = times.subspan(size)) {
        medians.push_back(
            median(std::vector(times.begin(), times.begin() + static_cast<std::ptrdiff_t>(size))));
    }
    return medians.empty()
               ? 0
               : fractionOf(std::ranges::max(medians) - std::ranges::min(medians), 2 * median(medians));
}

/// Makes each thread a chain of the starts and ends of its calls, and puts the work among them.
class ThreadTasks {
public:
    ThreadTasks(const Analysis& analysis, Model& model, ProcessId process,
                std::span<const std::uint32_t> users)
        : trace_(analysis.trace),
          host_(trace_.host(process)),
          histories_(host::historiesOf(analysis)),
          draft_(model, process) {
        Nanos origin = model.window.start;
        for (const std::uint32_t user : users) {
            const auto first = gpus_.emplace_back(analysis, draft_, user).next();
            origin = first ? std::min(origin, first->issued()) : origin;
            draft_.program().tenants.push_back(model.graph.users[user].tenant);
        }
        laps_.emplace(analysis, draft_, origin);
        origin_ = draft_.add({}, {origin, origin}, kNone, {});
        ahead_ = startingIn(host_.calls(), {origin, kAllTime.end});
        // One may be that of its set-up or its end.
        hidesWaits_ =
            std::ranges::count_if(startingBefore(ahead_, model.window.end), [&](const Call& call) {
                return trace_.kindOf(call) == CallKind::Sync || trace_.kindOf(call) == CallKind::Query;
            }) <= 1;
    }

    void run() {
        while (WorkTasks* const gpu = gpuOfNextWork()) {
            checkCancelled();
            const frames::Work work = *gpu->next();
            for (; !ahead_.empty() && ahead_.front().start <= work.issued(); ahead_ = ahead_.subspan(1)) {
                onCall(ahead_.front());
            }
            onWork(*gpu, work);
        }
        for (WorkTasks& gpu : gpus_) {
            gpu.measureDurations();
        }
        laps_->finish();
        draft_.program().hostDrift = driftOf(launches_);
        draft_.program().usualLaunch = launches_.empty() ? 0 : quantile(launches_, 0.5);
        draft_.finish();
    }

private:
    struct Thread {
        /// Its latest call, with the tasks of its start and of its end. A call that may wait for its own copy
        /// gets the second only once that is added.
        const Call* call = nullptr;
        stalls::CallRole role;
        TaskId entry = kNone;
        TaskId last = kNone;
        std::vector<Need> waits;
        bool isOpen = false;
        Nanos busyUntil = kAllTime.start;
        /// The first of a run of queries that found the GPU busy, and their number.
        const Call* firstPoll = nullptr;
        int polls = 0;
        /// The work that a host function follows. Frameworks wake a waiting thread with one.
        TaskId signalled = kNone;
        /// Its longest absence since it last issued work.
        LinkId longest = kNone;
    };

    WorkTasks* gpuOfNextWork() {
        WorkTasks* first = nullptr;
        Nanos soonest = kAllTime.end;
        for (WorkTasks& gpu : gpus_) {
            if (const auto work = gpu.next(); work && work->issued() < soonest) {
                soonest = work->issued();
                first = &gpu;
            }
        }
        return first;
    }

    Nanos timeOf(TaskId task) const { return draft_.spanOf(task).end; }
    TaskId addInstant(Nanos time, std::span<const Need> needs, bool isExplained = false,
                      std::uint32_t tick = kNone) {
        return draft_.add({.tick = tick}, {time, time}, kNone, needs, isExplained);
    }

    /// The end of the call after which another thread handed over to this one, or kNone. The trace has no
    /// locks, so a thread that was away while another made calls, and came back when that one fell silent, is
    /// taken to have waited for it.
    TaskId handOverTo(ThreadId id, const Thread& thread, Nanos time) {
        constexpr std::size_t kMostAhead = 16;
        std::erase_if(returning_, [&](const auto& exit) {
            const bool hasReturned = timeOf(exit.first) <= time;
            if (hasReturned &&
                (lastReturn_.first == kNone || timeOf(exit.first) >= timeOf(lastReturn_.first))) {
                lastReturn_ = exit;
            }
            return hasReturned;
        });
        const auto [task, other] = lastReturn_;
        if (task == kNone || other == id || laps_->areIndependent(id, other)) {
            return kNone;
        }
        const Span away{timeOf(thread.last != kNone ? thread.last : origin_), timeOf(task)};
        const auto soon =
            startingBefore(ahead_.first(std::min(ahead_.size(), kMostAhead)), time + machine::kHeldUpCall);
        const bool hasWaited = away.length() > machine::kLongestLaunchGap &&
                               2 * histories_[id].running.coverage(away) < away.length() &&
                               std::ranges::count(soon, other, &Call::thread) == 0;
        return hasWaited ? task : TaskId{kNone};
    }

    /// The work for which a thread waited outside CUDA, or kNone. A program that shows no waits may watch
    /// mapped memory, so there it is enough that the thread came back just as the GPU ran dry.
    TaskId workAwaitedBy(Thread& thread, Span away) const {
        if (thread.signalled != kNone && timeOf(thread.signalled) <= away.end) {
            const TaskId work = std::exchange(thread.signalled, kNone);
            return timeOf(work) > away.start + machine::kHeldUpCall ? work : TaskId{kNone};
        }
        const Nanos lag = latestWork_ != kNone ? away.end - timeOf(latestWork_) : -1;
        const bool follows = lag >= 0 && lag <= machine::kLongestLaunchGap &&
                             away.length() > std::max(4 * lag, machine::kHeldUpCall);
        return hidesWaits_ && follows ? latestWork_ : TaskId{kNone};
    }

    /// Adds the instant at which the thread has got to that time, outside any call.
    TaskId advance(ThreadId id, Thread& thread, Nanos time, const Call* next, std::uint32_t tick = kNone) {
        const TaskId own = thread.last != kNone ? thread.last : origin_;
        time = std::max(time, timeOf(own));
        TaskId from = handOverTo(id, thread, time);
        from = from != kNone ? from : workAwaitedBy(thread, {timeOf(own), time});
        const bool isPaused = host_.paused().coverage({timeOf(own), time}) > 0;
        const LinkNote note{.call = next, .thread = id, .kind = isPaused ? LinkKind::Fixed : LinkKind::Host};
        const std::array needs{Need{from != kNone ? from : own, note}, Need{own, {}}};
        const auto link = static_cast<LinkId>(draft_.model().notes.size());
        thread.last = addInstant(time, std::span(needs).first(from != kNone ? 2 : 1), false, tick);
        const std::vector<LinkNote>& notes = draft_.model().notes;
        if (!isPaused &&
            (thread.longest == kNone || notes[link].span.length() > notes[thread.longest].span.length())) {
            thread.longest = link;
        }
        return thread.last;
    }

    void passMarks(const Call& call, Thread& thread) {
        while (const auto mark = laps_->nextMark(call.thread, call.start)) {
            laps_->begin(*mark, advance(call.thread, thread, mark->time, &call, mark->tick));
            if (mark->tick != kNone && thread.longest != kNone) {
                const LinkId rest = std::exchange(thread.longest, kNone);
                LinkNote& note = draft_.model().notes[rest];
                note.kind = LinkKind::Rest;
                draft_.model().times.delays[rest] = histories_[call.thread].running.coverage(note.span);
            }
        }
    }

    stalls::CallRole roleOf(const Call& call) const {
        stalls::CallRole role;
        for (const WorkTasks& gpu : gpus_) {
            role = role.flaw != HoldCause::None || role.waitsOnPurpose ? role : gpu.roleOf(call);
        }
        return role;
    }

    /// A run of queries that ends with the GPU's work is one wait. Returns when it began.
    static std::optional<Nanos> endOfPolling(const Call& call, CallKind kind, Thread& thread) {
        // The runtime and the driver have the same code for it.
        constexpr std::uint32_t kNotReady = 600;
        if (kind == CallKind::Query && call.result == kNotReady) {
            thread.firstPoll = thread.polls++ == 0 ? &call : thread.firstPoll;
            return std::nullopt;
        }
        const bool isAnswered = std::exchange(thread.polls, 0) >= 2 && kind == CallKind::Query;
        return isAnswered ? std::optional(thread.firstPoll->start) : std::nullopt;
    }

    void findWaits(const Call& call, Thread& thread) {
        const CallKind kind = trace_.kindOf(call);
        const bool waits = kind == CallKind::Sync || kind == CallKind::Query ||
                           (kind == CallKind::Free && thread.role.flaw != HoldCause::None);
        Nanos met = timeOf(thread.entry);
        const auto await = [&](TaskId task, LinkKind link) {
            if (task != kNone) {
                thread.waits.push_back({task, noteOf(thread, link)});
                met = std::max(met, timeOf(task));
            }
        };
        for (WorkTasks& gpu : gpus_) {
            for (const TaskId task :
                 waits&& kind != CallKind::Query ? gpu.awaitedBy(call) : std::vector<TaskId>()) {
                await(task, LinkKind::Wait);
            }
            if (waits && call.end - met > machine::kStartLatency) {
                const bool isKnown = !thread.waits.empty();
                await(gpu.lastToEndIn({isKnown ? call.end - machine::kStartLatency : met, call.end}),
                      LinkKind::Wait);
            } else if (!waits && thread.role.flaw == HoldCause::None && !thread.role.waitsOnPurpose) {
                const WorkTasks::Room room = gpu.roomFor(call);
                await(room.after, room.wasAwaited ? LinkKind::Room : LinkKind::Fixed);
            }
        }
    }

    static LinkNote noteOf(const Thread& thread, LinkKind kind) {
        return {{}, thread.call, thread.call->thread, kind, thread.role.flaw, thread.role.waitsOnPurpose};
    }

    void close(Thread& thread) {
        if (!std::exchange(thread.isOpen, false)) {
            return;
        }
        thread.waits.push_back({thread.entry, noteOf(thread, LinkKind::Call)});
        const Need& latest = *draft_.latestOf(thread.waits);
        const Nanos end = std::max(thread.call->end, timeOf(thread.entry));
        // The GPU signals the end of work only while the process has its turn.
        const Span waking{draft_.metAt(latest), end};
        const bool awaitedTurn =
            latest.note.kind == LinkKind::Wait && waking.length() > machine::kLateWhileSpinning &&
            std::ranges::any_of(gpus_, [&](const WorkTasks& gpu) { return gpu.wasOusted(waking); });
        if (latest.note.kind == LinkKind::Call && trace_.kindOf(*thread.call) == CallKind::Launch) {
            launches_.push_back(waking.length());
        }
        thread.last = addInstant(end, thread.waits, awaitedTurn);
        thread.waits.clear();
        returning_.emplace_back(thread.last, thread.call->thread);
    }

    void onCall(const Call& call) {
        Thread& thread = threads_[call.thread];
        // The driver's call within the runtime's.
        if (call.start < thread.busyUntil) {
            return;
        }
        thread.busyUntil = call.end;
        for (Thread* const open : std::exchange(open_, {})) {
            close(*open);
        }
        const CallKind kind = trace_.kindOf(call);
        const std::optional<Nanos> polling = endOfPolling(call, kind, thread);
        const stalls::CallRole role = polling ? stalls::CallRole{.waitsOnPurpose = true} : roleOf(call);
        if (polling || role.flaw != HoldCause::None || (kind != CallKind::Other && kind != CallKind::Query)) {
            passMarks(call, thread);
            thread.entry = advance(call.thread, thread, polling.value_or(call.start), &call);
            thread.call = &call;
            thread.role = role;
            thread.isOpen = true;
            findWaits(call, thread);
            if (kind == CallKind::Copy && (role.flaw != HoldCause::None || role.waitsOnPurpose)) {
                open_.push_back(&thread);
            } else {
                close(thread);
            }
        }
        thread.signalled = kind == CallKind::HostFunction ? latestWork_ : thread.signalled;
        for (WorkTasks& gpu : gpus_) {
            gpu.follow(call);
        }
    }

    void onWork(WorkTasks& gpu, const frames::Work& work) {
        Thread* const thread = work.call != nullptr ? &threads_[work.thread()] : nullptr;
        Need launch{origin_, {}};
        if (thread != nullptr && thread->call != nullptr) {
            const bool hasReturned = !thread->isOpen && timeOf(thread->last) <= work.span.start;
            launch = {hasReturned ? thread->last : thread->entry, noteOf(*thread, LinkKind::Launch)};
            thread->longest = kNone;
        }
        latestWork_ = gpu.addNext(launch);
        laps_->addWork(latestWork_, work);
        if (thread != nullptr && thread->isOpen && thread->call->end > work.span.start) {
            // A pageable upload returns once its last piece is staged.
            thread->waits.push_back(
                {latestWork_, noteOf(*thread, LinkKind::Wait), thread->call->end < work.span.end});
        }
    }

    const Trace& trace_;
    const HostProcess& host_;
    const std::vector<host::ThreadHistory>& histories_;
    ModelDraft draft_;
    std::deque<WorkTasks> gpus_;
    std::optional<Laps> laps_;
    bool hidesWaits_ = false;
    TaskId origin_ = 0;
    TaskId latestWork_ = kNone;
    std::span<const Call> ahead_;
    std::map<ThreadId, Thread> threads_;
    std::vector<Thread*> open_;
    std::vector<Nanos> launches_;
    /// The latest end of a call on any thread, and those still to come.
    std::pair<TaskId, ThreadId> lastReturn_{kNone, kNone};
    std::vector<std::pair<TaskId, ThreadId>> returning_;
};

}  // namespace

void addProgram(const Analysis& analysis, Model& model, ProcessId process,
                std::span<const std::uint32_t> users) {
    ThreadTasks(analysis, model, process, users).run();
}

}  // namespace slicescope::what_if
