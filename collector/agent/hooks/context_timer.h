#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <variant>

#include "collector/agent/hooks/estimates.h"
#include "collector/agent/hooks/event_calls.h"
#include "collector/agent/hooks/work_describer.h"
#include "collector/agent/outbox.h"

namespace slicescope::agent::hooks {

/// Lacks its times, its context and its stream.
using WorkMessage = std::variant<wire::Kernel, wire::Transfer>;

/// The events around one piece of work.
struct WorkEvents {
    /// Null where the work can only be waiting for the one before it in its stream.
    CUevent before = nullptr;
    CUevent after = nullptr;
    /// Now and then, to tell what an event costs.
    CUevent second = nullptr;
};

struct PendingWork {
    WorkMessage message;
    WorkEvents events;
    /// When the program's call began, and when the driver returned from it.
    Nanos called = 0;
    Nanos returned = 0;
    /// When its events had been recorded.
    Nanos enqueued = 0;
    /// The work may have run before the driver returned.
    bool blocks = false;
    /// The latest time at which it had not ended, and the earliest at which it had; 0 if there is none.
    Nanos runningAt = 0;
    Nanos endedBy = 0;
};

/// One context's pool of events, and the work that waits for them to fire. Its mutex is never held across a
/// call of the driver, which may be waiting for another of the program's threads.
class ContextTimer {
public:
    ContextTimer(const EventCalls& cuda, const WorkDescriber& names, Outbox& outbox, CUcontext handle,
                 wire::Context numbers)
        : cuda_(cuda), names_(names), outbox_(outbox), handle_(handle), numbers_(numbers) {}

    const wire::Context& numbers() const { return numbers_; }

    // On the program's threads.
    /// `epoch` changes with each call that may make a stream wait or run dry. Empty if no events are to be
    /// had.
    std::optional<WorkEvents> lend(std::uint32_t stream, std::uint64_t epoch, bool needsBefore, Nanos now);
    void takeBack(const WorkEvents& events);
    void enqueue(std::uint32_t stream, const PendingWork& work);
    /// A wait for that stream, or with kNone for all, has returned.
    void noteWait(std::uint32_t stream, Nanos start, Nanos end);

    // For one thread at a time.
    /// Sends the work that has ended. Returns when the oldest of the rest was issued; 0 if there is none.
    Nanos collect();
    /// Sends the rest without times, and takes no more.
    void close(bool isContextAlive);
    /// The most that a collect() has found with work outstanding.
    std::size_t mostBusyStreams() const { return mostBusyStreams_; }
    Nanos eventCost() const { return cost_.value(); }

private:
    struct Ended {
        WorkMessage message;
        Stamps stamps;
        Nanos called = 0;
    };

    struct Wait {
        std::uint32_t stream = kNone;
        Nanos start = 0;
        Nanos end = 0;
    };

    /// Moves what the program's threads have left into `pending_`.
    void takeOver();
    /// Returns how many of them have ended.
    std::size_t readStream(std::uint32_t stream, std::deque<PendingWork>& pending, Nanos watchUntil);
    /// On the clock of the context's events.
    CUresult readEvent(CUevent event, Nanos& stamp);
    void sendEnded();
    bool maySend(const PendingWork& work) const;
    void send(std::uint32_t stream, WorkMessage message, Nanos start, Nanos end);

    const EventCalls& cuda_;
    const WorkDescriber& names_;
    Outbox& outbox_;
    CUcontext handle_;
    const wire::Context numbers_;

    std::mutex mutex_;
    std::vector<CUevent> spare_;
    std::size_t made_ = 0;
    /// Each with its stream. A collect() takes these two by a swap, and so never holds a launch up.
    std::vector<std::pair<std::uint32_t, PendingWork>> issued_;
    std::vector<Wait> waits_;
    std::uint64_t lent_ = 0;
    /// The latest work's stream, thread and epoch, and when it was issued.
    std::tuple<std::uint32_t, std::uint32_t, std::uint64_t> latest_;
    Nanos latestAt_ = 0;
    /// Until then all work gets an event before it.
    Nanos exactUntil_ = 0;
    bool isClosed_ = false;

    std::map<std::uint32_t, std::deque<PendingWork>> pending_;
    /// Empty, and kept for its memory.
    decltype(issued_) taken_;
    /// Times count from this event, which has fired.
    CUevent anchor_ = nullptr;
    Nanos anchorStamp_ = 0;
    /// The events that the current collect() has done with.
    std::vector<CUevent> used_;
    /// Not yet sent. It outlasts a collect() only while other work may still tell the clock.
    std::vector<Ended> ended_;
    Nanos holdUntil_ = 0;
    int watches_ = 0;
    EventClock clock_;
    EventCost cost_;
    WorkPlacer placer_;
    std::size_t mostBusyStreams_ = 0;
};

}  // namespace slicescope::agent::hooks
