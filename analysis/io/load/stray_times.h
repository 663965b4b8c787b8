#pragma once

#include <optional>

#include "analysis/model/trace.h"
#include "collector/events/event_sink.h"

// A damaged timestamp can put an event decades away from the rest, which would be taken for one huge gap.
namespace slicescope {

/// If some events are over a year away from most, the time within a year of most. A log of samples alone has
/// no strays, since a board's clock may be set while it is written.
std::optional<Span> findTimeWithoutStrays(const Trace& trace);

/// Passes events on, and takes the time from those that start outside a span.
class StrayFilter final : public EventSink {
public:
    StrayFilter(Span kept, EventSink& next) : kept_(kept), next_(next) { shareCatalog(next, *this); }

    void take(AnyEvent event) override;

private:
    Span kept_;
    EventSink& next_;
};

}  // namespace slicescope
