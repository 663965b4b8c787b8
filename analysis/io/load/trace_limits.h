#pragma once

#include <filesystem>
#include <optional>

#include "analysis/model/trace.h"
#include "collector/events/event_sink.h"

namespace slicescope {

/// Throws Error if a file names more things than collector/events/limits.h allows.
void checkCounts(const Catalog& catalog, const std::filesystem::path& file);

/// Throws Error if a file's times or sizes are so large that the analyses could not add them up, or
/// if too many of its processes share a GPU.
void checkTotals(const Trace& trace, const std::filesystem::path& file);

// A damaged timestamp can put an event decades away from the rest, which would be taken for one huge gap.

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
