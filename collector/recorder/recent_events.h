#pragma once

#include <deque>
#include <memory>
#include <tuple>
#include <vector>

#include "collector/events/device_ledger.h"
#include "collector/events/event_sink.h"
#include "collector/events/live_allocations.h"

namespace slicescope {

/// Keeps the latest stretch of events in memory, and forgets what is older.
class RecentEvents final : public EventSink {
    template <class Event>
    using List = std::vector<Event>;

    /// What arrived between two flushes.
    struct Batch {
        EventKinds::Map<std::tuple, List> events;
        /// The latest end of any work or of its own events, when it was closed.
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
        MemoryState allocations;
        DeviceMemoryState onDevice;

        /// Replaces the sink's catalog, so the sink must be fresh.
        void moveInto(EventSink& sink);
    };

    /// Samples, DLA jobs and switches go on when a program has hung. They are not work, so that its last
    /// work is kept.
    enum class EndsWith { NewestWork, NewestEvent };

    explicit RecentEvents(Nanos stretch, EndsWith end = EndsWith::NewestWork)
        : stretch_(stretch), end_(end) {}

    void take(AnyEvent event) override {
        std::visit(
            [&]<class Event>(const Event* one) { std::get<List<Event>>(open_.events).push_back(*one); },
            event);
    }
    void flush() override;

    Snapshot snapshot();

private:
    Nanos stretch_;
    EndsWith end_;
    Nanos newest_ = 0;
    MemoryState forgotten_;
    DeviceMemoryState forgottenOnDevice_;
    Batch open_;
    std::deque<std::shared_ptr<const Batch>> closed_;
};

}  // namespace slicescope
