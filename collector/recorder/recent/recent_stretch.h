#pragma once

#include <memory>
#include <tuple>
#include <vector>

#include "collector/events/catalog_copier.h"
#include "collector/events/device_ledger.h"
#include "collector/events/event_sink.h"
#include "collector/events/live_allocations.h"

namespace slicescope {

/// What arrived between two flushes.
struct EventBatch {
    template <class Event>
    using List = std::vector<Event>;

    template <class Event>
    const List<Event>& of() const {
        return std::get<List<Event>>(events);
    }

    EventKinds::Map<std::tuple, List> events;
    /// The passing problems, with what was added to their counts.
    std::vector<Problem> mishaps;
    /// The latest end of any work or of its own events, when it was closed.
    Nanos newest = 0;
    /// If it holds no work, when its own last event ended; else 0.
    Nanos idleUntil = 0;
    std::size_t eventBytes = 0;
    /// By how much the catalog grew meanwhile.
    std::size_t nameBytes = 0;
};

/// What events that are left out have set up, and later ones need: allocations, and who is on the GPU.
class StateInForce {
public:
    /// Takes the batch's events that ended before that time.
    void follow(const EventBatch& batch, Nanos before);
    /// Events at that time which say the same, for the processes that had not ended by then.
    EventBatch restate(Nanos time, const Catalog& catalog) const;

private:
    MemoryState allocations_;
    DeviceMemoryState onDevice_;
    std::map<ContextId, ContextSwitch> switches_;
};

/// Whether the recording of that process was over before that time.
inline bool endedBefore(const Catalog& catalog, ProcessId process, Nanos time) {
    return catalog.fact(process, facts::kRecordingUntil).value_or(time) < time;
}

/// Whether an agent was recording it at that time or later.
inline bool isRecordedFrom(const Catalog& catalog, ProcessId process, Nanos time) {
    return catalog.fact(process, facts::kRecordingSince) && !endedBefore(catalog, process, time);
}

/// A part of a recording. It shares its events with the recorder and needs nothing else of it, so another
/// thread may read it.
struct RecentStretch {
    std::shared_ptr<const Catalog> catalog;
    std::vector<std::shared_ptr<const EventBatch>> batches;
    /// As it was before the first batch.
    StateInForce before;
    /// Events that ended earlier are left out, and those that began later.
    Nanos from = 0;
    Nanos to = 0;
    /// More would have been kept from before `from`, but for the limit on memory.
    bool isCutShort = false;
    /// When its newest event ended, or its newest work if only that moves it on.
    Nanos newest = 0;

    /// Leaves out what is outside these times.
    void narrow(Nanos start, Nanos end);
    /// Gives a fresh sink the events, and only the names, processes and problems that concern them. Returns
    /// the sink's id for each process, or kNone.
    std::vector<ProcessId> copyInto(EventSink& sink) const;
};

}  // namespace slicescope
