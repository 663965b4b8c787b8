#pragma once

#include "analysis/timeline/timeline.h"
#include "analysis/timeline/viewport.h"

// Finding events: under the pointer, next to another, or behind a table's row.
namespace slicescope {

/// An event and the row that shows it.
struct Pick {
    EventRef event;
    std::size_t row = 0;

    bool operator==(const Pick&) const = default;
};

/// These two give nothing for what the timeline's windows left out. Samples are not found.
std::optional<Pick> pickOf(const Timeline& timeline, EventRef event);
std::optional<Pick> pickWork(const Timeline& timeline, WorkRef work);

/// The row's event that is nearest to the time.
std::optional<Pick> pickNear(const Timeline& timeline, std::size_t row, Nanos time);

/// The box at x, or else the longest event within a few pixels. Of samples, the nearest.
std::optional<Pick> pickAt(const Timeline& timeline, std::size_t row, const Viewport& viewport, int x);

/// The next event of the same row, or the one before.
std::optional<Pick> pickBeside(const Timeline& timeline, const Pick& from, bool later);

/// The process's event that has exactly this span, or its shortest kernel that holds it, or else the work
/// that was held until its end, or the last of a run of copies that ends with it. With kNone, anybody's event
/// that has exactly this span.
std::optional<Pick> pickEvidence(const Timeline& timeline, ProcessId process, Span evidence);

/// The call that issued a kernel or a transfer, if it was recorded.
std::optional<Pick> pickLaunch(const Timeline& timeline, EventRef event);

/// The work that held a kernel or a transfer, if any did.
std::optional<Pick> pickBlocker(const Timeline& timeline, EventRef event);

}  // namespace slicescope
