#pragma once

#include <deque>
#include <memory>
#include <tuple>
#include <vector>

#include "collector/events/event_sink.h"
#include "collector/recorder/live_allocations.h"

namespace slicescope {

/// Keeps the latest stretch of events in memory, and forgets what is older.
class RecentEvents final : public EventSink {
    /// What arrived between two checkpoints.
    struct Batch {
        std::tuple<std::vector<Kernel>, std::vector<Transfer>, std::vector<Call>, std::vector<Range>,
                   std::vector<Sync>, std::vector<EventRecord>, std::vector<Overhead>,
                   std::vector<ContextSwitch>, std::vector<MemoryEvent>, std::vector<Sample>,
                   std::vector<Job>>
            events;
        /// When the newest event so far had ended, by the time it was closed.
        Nanos newest = 0;
        /// If it holds no work, when its own last event ended; else 0.
        Nanos idleUntil = 0;
    };

public:
    /// Shares its events with the original and needs nothing else of it, so another thread may read it.
    struct Snapshot {
        Catalog catalog;
        std::vector<std::shared_ptr<const Batch>> batches;
        /// Events that ended earlier are left out.
        Nanos from = 0;
        /// So is what is not work, if it ended later.
        Nanos to = 0;
        /// As they were before the first batch.
        LiveAllocations allocations;

        /// Replaces the sink's catalog, so the sink must be fresh.
        void moveInto(EventSink& sink);
    };

    /// Samples, DLA jobs and switches go on when a program has hung. They are not work, so that its last
    /// work is kept.
    enum class EndsWith { NewestWork, NewestEvent };

    explicit RecentEvents(Nanos stretch, EndsWith end = EndsWith::NewestWork)
        : stretch_(stretch), end_(end) {}

    void add(const Kernel& kernel) override { keep(kernel); }
    void add(const Transfer& transfer) override { keep(transfer); }
    void add(const Call& call) override { keep(call); }
    void add(const Range& range) override { keep(range); }
    void add(const Sync& sync) override { keep(sync); }
    void add(const EventRecord& record) override { keep(record); }
    void add(const Overhead& overhead) override { keep(overhead); }
    void add(const ContextSwitch& contextSwitch) override { keep(contextSwitch); }
    void add(const MemoryEvent& event) override { keep(event); }
    void add(const Sample& sample) override { keep(sample); }
    void add(const Job& job) override { keep(job); }
    void flush() override;

    Snapshot snapshot();

private:
    template <class Event>
    void keep(const Event& event) {
        std::get<std::vector<Event>>(open_.events).push_back(event);
    }

    Nanos stretch_;
    EndsWith end_;
    Nanos newest_ = 0;
    LiveAllocations forgotten_;
    Batch open_;
    std::deque<std::shared_ptr<const Batch>> closed_;
};

}  // namespace slicescope
