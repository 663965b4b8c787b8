#pragma once

#include "analysis/features/host/stack_index.h"
#include "analysis/features/host/thread_history.h"

namespace slicescope::host {

/// A thread, of a process or of its descendants, that was at work while another waited.
struct Worker {
    ThreadId thread = 0;
    /// The parts of that time for which it ran, and for which it waited for a core.
    double running = 0;
    double runnable = 0;

    double busy() const { return running + runnable; }
};

/// The busiest first. Those that had little to do, or far less than the first, are left out.
std::vector<Worker> workersDuring(const Trace& trace, const std::vector<ThreadHistory>& histories,
                                  ThreadId waiter, const SpanSet& time);

/// The function of the user's in which the threads ran most, with its commonest line and what it was in.
struct MainWork {
    Site site;
    /// Such as `mostly in PIL's Image.resize`, or `in torch (45%) and PIL (30%)`. Empty if none had much of
    /// its time.
    std::string libraries;
    /// Most of its time was in some library.
    bool isInLibraries = false;

    /// Such as `decode (data.py:12), mostly in PIL's Image.resize`. Empty if nothing was sampled.
    std::string label() const;
};

/// Sums time by the user's functions, to tell where most of it went.
class SiteTally {
public:
    explicit SiteTally(const StackIndex& index) : index_(index) {}

    void add(StackId stack, Nanos time);
    /// With their times, the longest first.
    std::vector<std::pair<MainWork, Nanos>> ranked() const;

private:
    const StackIndex& index_;
    std::map<StackId, Nanos> stacks_;
};

MainWork mainWorkOf(const Analysis& analysis, std::span<const ThreadId> threads, Span range);

}  // namespace slicescope::host
