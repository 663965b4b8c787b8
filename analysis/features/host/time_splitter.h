#pragma once

#include <map>

#include "analysis/features/host/thread_history.h"

namespace slicescope::host {

/// A part of some time, with what a thread was doing in it.
struct Share {
    ThreadId thread = kNone;
    ThreadState state = ThreadState::Unknown;
    StackId stack = 0;
    /// Nothing shows where it was, so the stack is that of the call with which the time ended.
    bool isNextCall = false;
    Nanos time = 0;
    /// The numbers of the spans in which it was seen, rising, and the longest of those.
    std::vector<std::uint32_t> spans;
    Span longest;
};

/// Who had the core, or the GIL, that a thread was waiting for.
struct RivalId {
    ThreadState wait = ThreadState::Runnable;
    std::uint32_t pid = 0;
    std::uint32_t tid = 0;
    std::uint32_t name = 0;

    auto operator<=>(const RivalId&) const = default;
};

struct Split {
    /// They add up to the time that was given, but for rounding.
    std::vector<Share> shares;
    std::map<RivalId, Nanos> rivals;

    Nanos timeIn(ThreadState state) const;
};

/// Splits spans of threads' time by state and by stack. States are exact where switches were recorded. Within
/// a state, each sample stands for an equal part of it, so many short spans are split as well as one long
/// one.
class TimeSplitter {
public:
    explicit TimeSplitter(const std::vector<ThreadHistory>& histories) : histories_(histories) {}

    /// Spans with the same number count as one. Numbers must not fall, and kNone counts nothing.
    void add(Span span, ThreadId thread, StackId nextCall, std::uint32_t number);
    Split finish() &&;

private:
    using Key = std::tuple<ThreadState, std::uint32_t, bool>;
    struct Tally {
        double weight = 0;
        std::vector<std::uint32_t> spans;
        Span longest;
    };
    /// Time of one thread that is shared out among what was seen in it.
    struct Pool {
        double time = 0;
        std::map<Key, Tally> seen;
        /// What is said of it if too little was seen.
        std::map<Key, Tally> unseen;
        std::map<RivalId, double> rivals;
    };
    struct OfThread {
        std::map<Key, Tally> known;
        std::map<ThreadState, Pool> pools;
    };

    void note(std::map<Key, Tally>& tallies, const Key& key, double weight) const;
    void addSampled(Span part, ThreadState state, const ThreadHistory& history, OfThread& own);
    void addSleep(Span part, const Stretch& sleep, const ThreadHistory& history, OfThread& own);
    void shareOut(ThreadState state, const Pool& pool, const ThreadHistory& history, OfThread& own);

    const std::vector<ThreadHistory>& histories_;
    std::map<ThreadId, OfThread> threads_;
    std::map<RivalId, double> rivals_;
    // Of the span that is being added.
    Span span_;
    StackId nextCall_ = 0;
    std::uint32_t number_ = kNone;
};

}  // namespace slicescope::host
