#include "collector/sources/threads/watched_thread.h"

#include <sched.h>

#include "collector/events/wait_objects.h"
#include "collector/platform/processes.h"
#include "collector/sources/chip/kernel_files.h"

namespace slicescope {
namespace {

constexpr Nanos kMillisecond = 1'000'000;
/// A thread that has slept for this long is idle, and is looked at less often.
constexpr Nanos kIdleAfter = 250 * kMillisecond;
/// Our own waking preempts a thread, which was running until this long ago at most.
constexpr Nanos kOwnRound = kMillisecond;

bool isAsleep(ThreadState state) { return state == ThreadState::Asleep || state == ThreadState::Gil; }

}  // namespace

WatchedThread::WatchedThread(const ThreadSetting& setting, pid_t tid)
    : setting_(setting),
      tid_(tid),
      folder_(taskFolder(setting.pid, tid)),
      ownId_(ProcStatus(folder_).innermostId()),
      scheduleFile_(openFile(folder_ + "/schedstat", O_RDONLY)),
      log_(setting.perf.whyNotThreads.empty() ? SwitchLog::ofThread(tid) : std::nullopt),
      schedule_(readSchedule().value_or(Schedule{})) {
    if (!setting.view.states) {
        setting.view.states = log_ ? StateSource::Switches : StateSource::Polling;
        setting.view.nativeStacks = {
            log_ || !setting.perf.whyNotThreads.empty()
                ? setting.perf.whyNotThreads
                : "perf events could not be opened on its threads. Run slicescope as root"};
    }
}

std::optional<WatchedThread::Schedule> WatchedThread::readSchedule() const {
    std::array<char, 96> text{};
    Schedule schedule;
    const bool isRead = pread(scheduleFile_.get(), text.data(), text.size() - 1, 0) > 0 &&
                        std::sscanf(text.data(), "%" SCNd64 " %" SCNd64 " %" SCNd64, &schedule.ran,
                                    &schedule.waited, &schedule.turns) == 3;
    // A kernel that keeps no such figures may show zeros.
    return isRead && schedule.turns > 0 ? std::optional(schedule) : std::nullopt;
}

void WatchedThread::readLog(std::vector<SeenSpan>& spans) {
    if (!log_->hasNews()) {
        return;
    }
    const Schedule schedule = readSchedule().value_or(schedule_);
    Nanos delay = schedule.waited - std::exchange(schedule_, schedule).waited;
    std::vector<CpuSwitch> switches;
    if (const std::uint64_t lost = log_->read(switches); lost > 0) {
        setting_.view.lostSamples += static_cast<std::int64_t>(lost);
        states_.forget();
        delay = 0;
    }
    states_.follow(switches, delay, spans);
    sleep_.reset();
}

void WatchedThread::poll(Nanos now, std::vector<SeenSpan>& spans) {
    // A running thread's time grows at each of the scheduler's ticks, which are 10 ms apart at most.
    constexpr Nanos kStarvedAfter = 25 * kMillisecond;
    const Nanos interval = now - std::exchange(polledAt_, now);
    const std::optional<Schedule> schedule = readSchedule();
    ThreadState state = states_.current().state;
    if (schedule != schedule_) {
        activeAt_ = now;
        sleep_.reset();
        const Schedule before = std::exchange(schedule_, schedule.value_or(schedule_));
        uncountedWait_ =
            std::min(uncountedWait_ + schedule_.waited - before.waited, 10 * setting_.view.period);
    } else if (isAsleep(state) && now - activeAt_ > kIdleAfter && now - sampledAt_ < kIdleAfter) {
        return states_.see(now, state, kNone, spans);
    }
    const ProcStat stat(folder_);
    if (stat.state != 'R') {
        state = !stat.exists || stat.state == 'Z' ? ThreadState::Unknown
                : sleep_                          ? state
                                                  : ThreadState::Asleep;
    } else if (!log_ && (2 * uncountedWait_ > interval || now - activeAt_ > kStarvedAfter)) {
        // A log would tell of a wait when it ends, but nothing of a thread that never leaves its core.
        state = ThreadState::Runnable;
        uncountedWait_ -= std::min(interval, 2 * setting_.view.period);
    } else {
        state = ThreadState::Running;
    }
    states_.see(now, state, stat.cpu, spans);
}

void WatchedThread::look(bool callsCuda, bool takesStack, SeenThread& seen) {
    std::vector<SeenSpan> spans;
    if (log_) {
        readLog(spans);
    }
    const Nanos now = monotonicNow();
    if (!log_ || states_.current().state == ThreadState::Unknown) {
        poll(now, spans);
    }
    const SeenSpan& current = states_.current();
    if (current.state == ThreadState::Runnable && current.rival.tid == 0 &&
        (!log_ || now - current.start > kOwnRound) && (!log_ || !setting_.perf.seesWholeCpus)) {
        states_.refine(current.state, setting_.rivals.now(tid_, current.cpu));
    }
    if (takesStack && (current.state == ThreadState::Running || current.state == ThreadState::Runnable)) {
        seen.samples.push_back(sampleAwake(sampledAt_ = now));
    } else if (takesStack && isAsleep(current.state) && isSleepWorthASample(now, callsCuda)) {
        sleep_ = sleep_ ? sleep_ : lookAtSleep();
        seen.samples.push_back({sampledAt_ = now, current.state, sleep_});
    }
    // A reader of the trace, or of its last seconds, must not wait for a long state to end.
    if (now - current.start > kSecond) {
        states_.cut(now, spans);
    }
    for (SeenSpan& span : spans) {
        if (span.state == ThreadState::Runnable && log_ && span.rival.tid == 0) {
            span.rival = setting_.rivals.during(span);
        }
        seen.spans.push_back(std::move(span));
    }
    if (now - namedAt_ > kSecond &&
        (namedAt_ == 0 || !isAsleep(current.state) || states_.changedAt() > namedAt_)) {
        namedAt_ = now;
        const std::string name = firstLineOf(folder_ + "/comm");
        seen.name = std::exchange(name_, name) != name ? name : seen.name;
    }
    if (copier_ && isAsleep(current.state) && now - states_.changedAt() > 10 * kIdleAfter) {
        copier_.reset();
    }
}

bool WatchedThread::isSleepWorthASample(Nanos now, bool callsCuda) const {
    const bool isIdle = now - (log_ ? states_.changedAt() : activeAt_) > kIdleAfter;
    // Without a log, only the samples tell how long the GPU waited for a sleep.
    if (callsCuda && (!isIdle || !log_)) {
        return true;
    }
    return now - sampledAt_ >= (sleep_ ? kSecond : kIdleAfter);
}

void WatchedThread::addPython(RawStack& stack, const PythonWatch::Positions& before) {
    if (!setting_.python.fill(stack, before, setting_.python.positionsOf(ownId_))) {
        ++setting_.view.tornStacks;
        stack.copy.reset();
    }
}

SeenSample WatchedThread::sampleAwake(Nanos now) {
    const SeenSpan& current = states_.current();
    const bool gaveWayToUs = log_ && current.state == ThreadState::Runnable &&
                             now - current.start < kOwnRound && std::cmp_equal(current.cpu, sched_getcpu());
    const bool isRunning = gaveWayToUs || current.state == ThreadState::Running;
    if (log_ && isRunning && !copier_ && now - copierTriedAt_ > kSecond) {
        copierTriedAt_ = now;
        copier_ = StackCopier::open(tid_, setting_.perf.seesKernel);
    }
    auto stack = std::make_shared<RawStack>();
    const PythonWatch::Positions before = setting_.python.positionsOf(ownId_);
    if (copier_ && isRunning) {
        stack->copy = copier_->take(gaveWayToUs);
        if (!stack->copy && !gaveWayToUs && !log_->hasNews()) {
            stack->leaf = {.function = "[kernel]", .kind = Location::Kind::System};
        }
    }
    setting_.view.lostSamples += log_ && isRunning && !copier_ ? 1 : 0;
    addPython(*stack, before);
    return {gaveWayToUs ? current.start - 1 : now, isRunning ? ThreadState::Running : ThreadState::Runnable,
            std::move(stack)};
}

std::shared_ptr<const RawStack> WatchedThread::lookAtSleep() {
    // Less than of a running thread, which may be deep in a library. These come more often.
    constexpr std::size_t kBytes = StackCopy::kBytes / 2;
    const std::string text = readFile(folder_ + "/syscall");
    const std::optional<BlockedCall> call = BlockedCall::parse(text);
    const PythonWatch::Positions before = setting_.python.positionsOf(ownId_);
    auto stack = std::make_shared<RawStack>();
    pid_t holder = 0;
    const bool awaitsGil = call && setting_.python.awaitsGil(*call);
    if (call) {
        stack->leaf = call->describe(setting_.pid);
        holder = awaitsGil ? setting_.python.gilHolder(*call) : 0;
    }
    if (awaitsGil) {
        stack->leaf->module = waits::kGil;
    }
    if (call && (!awaitsGil || !before || before->empty())) {
        stack->copy = {call->pc, call->sp, {}, std::vector<char>(kBytes)};
        stack->copy->memory.resize(readMemoryOf(setting_.pid, call->sp, stack->copy->memory.data(), kBytes));
    }
    addPython(*stack, before);
    if (log_ ? log_->hasNews() : call && readFile(folder_ + "/syscall") != text) {
        return nullptr;
    }
    if (awaitsGil) {
        states_.refine(ThreadState::Gil, holder != ownId_ ? Rival{setting_.pid, holder} : Rival{});
    }
    return stack;
}

void WatchedThread::finish(Nanos time, SeenThread& seen) {
    look(false, false, seen);
    states_.cut(time, seen.spans);
}

}  // namespace slicescope
