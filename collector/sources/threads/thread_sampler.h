#pragma once

#include <atomic>
#include <condition_variable>
#include <list>
#include <mutex>
#include <thread>

#include "collector/sources/threads/watched_process.h"
#include "collector/sources/threads/worker_finder.h"

namespace slicescope {

/// A process to sample. The recorder steers the sampler through it, and gets back what was seen.
struct Subject {
    pid_t pid = 0;
    /// For a worker that the sampler has found: the traced process that it descends from.
    std::shared_ptr<Subject> ancestor;
    std::vector<std::string> arguments;
    std::atomic<bool> isRecorded = false;
    std::atomic<bool> hasEnded = false;

    std::mutex mutex;
    std::set<pid_t> callers;
    std::vector<Harvest> harvests;
    /// The sampler has given its last harvest.
    bool isDone = false;
};

/// Looks at the threads of its subjects about a hundred times a second, on a thread of its own. It sends them
/// no signal, and stops none.
class ThreadSampler {
public:
    explicit ThreadSampler(PerfAccess perf);
    ThreadSampler(const ThreadSampler&) = delete;
    ThreadSampler& operator=(const ThreadSampler&) = delete;
    ~ThreadSampler() { stop(); }

    void add(std::shared_ptr<Subject> subject);
    std::vector<std::shared_ptr<Subject>> takeWorkers();
    /// Every subject is done afterwards.
    void stop();

private:
    struct Entry {
        std::shared_ptr<Subject> subject;
        std::unique_ptr<WatchedProcess> process;
        bool wasRecorded = false;
    };

    void run();
    void admit(const std::shared_ptr<Subject>& subject);
    void admitWorkers();
    /// Returns whether it is done.
    bool visit(Entry& entry, bool isLast) const;

    std::mutex mutex_;
    std::condition_variable changed_;
    std::vector<std::shared_ptr<Subject>> added_;
    std::vector<std::shared_ptr<Subject>> workers_;
    bool isStopping_ = false;

    // Of the sampler's thread.
    const PerfAccess perf_;
    CoreRivals rivals_{perf_.seesWholeCpus};
    WorkerFinder finder_;
    std::list<Entry> entries_;
    std::uint64_t round_ = 0;

    std::thread thread_;
};

}  // namespace slicescope
