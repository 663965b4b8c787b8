#include "collector/sources/threads/thread_sampler.h"

#include <sys/prctl.h>

#include <random>

#include "collector/base/blocked_signals.h"
#include "collector/base/monotonic_clock.h"
#include "collector/platform/processes.h"

namespace slicescope {
namespace {

constexpr Nanos kRoundPeriod = 10'000'000;
/// Workers are many, and what they do on the whole is all that is asked of them.
constexpr std::uint64_t kRoundsForAWorkersStack = 4;
constexpr std::size_t kMostWorkers = 32;
/// Some seconds' worth. Beyond that no stacks are taken, so that their copies cannot fill the memory.
constexpr std::size_t kMostHarvests = 300;

}  // namespace

ThreadSampler::ThreadSampler(PerfAccess perf) : perf_(std::move(perf)) {
    const AllSignalsBlocked blocked;
    thread_ = std::thread([this] { run(); });
}

void ThreadSampler::add(std::shared_ptr<Subject> subject) {
    const std::lock_guard lock(mutex_);
    added_.push_back(std::move(subject));
    changed_.notify_all();
}

std::vector<std::shared_ptr<Subject>> ThreadSampler::takeWorkers() {
    const std::lock_guard lock(mutex_);
    return std::exchange(workers_, {});
}

void ThreadSampler::stop() {
    if (thread_.joinable()) {
        std::unique_lock lock(mutex_);
        isStopping_ = true;
        changed_.notify_all();
        lock.unlock();
        thread_.join();
    }
}

void ThreadSampler::run() {
    prctl(PR_SET_TIMERSLACK, 1);
    // At a steady rate it would keep meeting a loop of 50 frames a second at the same point.
    std::minstd_rand random(static_cast<std::uint32_t>(monotonicNow()));
    std::uniform_int_distribution<Nanos> pause(kRoundPeriod / 2, kRoundPeriod * 3 / 2);
    Nanos next = monotonicNow();
    for (bool isLast = false; !isLast; ++round_) {
        next = std::max(next + pause(random), monotonicNow() + kRoundPeriod / 4);
        std::unique_lock lock(mutex_);
        changed_.wait_for(lock, std::chrono::nanoseconds(entries_.empty() ? kSecond : next - monotonicNow()),
                          [this] { return isStopping_ || !added_.empty(); });
        isLast = isStopping_;
        const std::vector<std::shared_ptr<Subject>> added = std::exchange(added_, {});
        lock.unlock();
        std::ranges::for_each(added, [this](const auto& subject) { admit(subject); });
        entries_.remove_if([&](Entry& entry) { return visit(entry, isLast); });
        rivals_.catchUp();
        if (!isLast) {
            admitWorkers();
        }
    }
}

void ThreadSampler::admit(const std::shared_ptr<Subject>& subject) {
    // A worker that starts CUDA gets an agent, and so does a program after an exec.
    entries_.remove_if(
        [&](Entry& entry) { return entry.subject->pid == subject->pid && visit(entry, true); });
    const Nanos period = kRoundPeriod * static_cast<Nanos>(subject->ancestor ? kRoundsForAWorkersStack : 1);
    entries_.push_back({subject, std::make_unique<WatchedProcess>(subject->pid, period, perf_, rivals_)});
}

void ThreadSampler::admitWorkers() {
    std::set<pid_t> traced;
    std::map<pid_t, std::shared_ptr<Subject>> subjects;
    for (const Entry& entry : entries_) {
        subjects[entry.subject->pid] = entry.subject;
        if (!entry.subject->ancestor) {
            traced.insert(entry.subject->pid);
        }
    }
    for (const auto [pid, ancestor] : finder_.findNew(traced)) {
        if (!subjects.contains(pid) && entries_.size() < traced.size() + kMostWorkers) {
            const auto worker = std::make_shared<Subject>();
            worker->pid = pid;
            worker->ancestor = subjects[ancestor];
            worker->arguments = argumentsOf(pid);
            admit(worker);
            const std::lock_guard lock(mutex_);
            workers_.push_back(worker);
        }
    }
}

bool ThreadSampler::visit(Entry& entry, bool isLast) const {
    Subject& subject = *entry.subject;
    WatchedProcess& process = *entry.process;
    const Subject& traced = subject.ancestor ? *subject.ancestor : subject;
    bool isDone = isLast || traced.hasEnded;
    const bool isRecorded = !isDone && traced.isRecorded;
    const bool isDue = !subject.ancestor || (round_ + subject.pid) % kRoundsForAWorkersStack == 0;
    std::unique_lock lock(subject.mutex);
    const std::set<pid_t> callers = subject.callers;
    const bool isBehind = subject.harvests.size() > kMostHarvests;
    lock.unlock();
    if (isDue || !entry.wasRecorded) {
        process.followCode();
    }
    if (isRecorded) {
        process.look(callers, isDue && !isBehind);
        process.countLostSamples(isDue && isBehind ? 1 : 0);
        isDone = subject.ancestor && !process.isAlive();
    } else if (entry.wasRecorded) {
        process.pause();
    }
    entry.wasRecorded = isRecorded;
    if (isDone || (isDue && !isBehind)) {
        Harvest harvest = process.take();
        lock.lock();
        subject.harvests.push_back(std::move(harvest));
        subject.isDone = isDone;
    }
    return isDone;
}

}  // namespace slicescope
