#pragma once

#include "analysis/timeline/details.h"
#include "analysis/timeline/row_picture.h"

// A still picture of the timeline. Nobody can scroll or unfold it, so it keeps the rows that matter.
namespace slicescope {

struct Excerpt {
    struct Line {
        /// Null for a line that only says what was left out.
        const TimelineRow* row = nullptr;
        int top = 0;
        int height = 0;
        RowPicture picture;
    };
    struct Place {
        std::size_t line = 0;
        Extent extent;
    };

    Viewport viewport;
    std::vector<Line> lines;
    std::optional<Span> evidence;
    /// The event behind the evidence, the work that held it, and for how long.
    std::optional<Place> selected;
    std::optional<Place> blocker;
    std::optional<Extent> wait;
    /// About the selected event.
    std::vector<Details::Fact> facts;

    int height() const { return lines.empty() ? 0 : lines.back().top + lines.back().height; }
};

/// Whether a window holds few enough events for a Timeline to index them at little cost.
bool isCheapToIndex(const Trace& trace, Span window);

/// The evidence with its surroundings, or only its start where the whole is not cheap to index.
Span windowAround(const Trace& trace, Span evidence);

/// The process's rows, with less of its rivals and the chip. The timeline must have indexed the viewport.
Excerpt closeUpOf(const Timeline& timeline, const Viewport& viewport, ProcessId process,
                  std::optional<Span> evidence);

/// Who ran, frames, jobs and counters, which need no window. `withWork` adds streams, copies and memory.
Excerpt overviewOf(const Timeline& timeline, const Viewport& viewport, bool withWork);

}  // namespace slicescope
