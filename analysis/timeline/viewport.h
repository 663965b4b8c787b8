#pragma once

#include <string>

#include "analysis/model/lod_index.h"
#include "analysis/model/span.h"
#include "analysis/timeline/folds.h"

namespace slicescope {

inline const Folds kNoFolds;

/// A range of time laid over a number of pixels.
struct Viewport {
    Span range{0, 1};
    int width = 1;
    /// Never null.
    const Folds* folds = &kNoFolds;

    /// Times far outside give an x just outside, so that a shape's coordinates stay small.
    int xOf(Nanos time) const;
    Nanos timeAt(double x) const { return folds->unfolded(folds->folded(range.start) + lengthOf(x)); }
    /// Outside the folds.
    Nanos lengthOf(double pixels) const;

    /// A factor above 1 zooms in. The time under x stays there.
    Span zoomed(double x, double factor) const;
    Span panned(double pixels) const;
    Span centredOn(Nanos time) const;

    /// Visits the cells of that length which reach into the span, but for those that lie in a fold.
    template <class Visit>
    void forEachCell(Span span, Nanos length, Visit visit) const {
        Nanos done = kAllTime.start;
        folds->set().forEachHole(span.clippedTo(range), [&](Span part) {
            for (Span cell = cellAround(std::max(part.start, done), length); cell.start < part.end;
                 cell = {cell.end, cell.end + length}) {
                visit(cell);
                done = cell.end;
            }
        });
    }
};

/// The nearest range that lies within the bounds and is long enough to draw.
Span confined(Span range, Span bounds);
/// The span with a share of its length added on either side.
Span padded(Span span, double share);
/// The same two, by lengths as they are drawn.
inline Span confined(Span range, Span bounds, const Folds& folds) {
    return folds.unfolded(confined(folds.folded(range), folds.folded(bounds)));
}
inline Span padded(Span span, double share, const Folds& folds) {
    return folds.unfolded(padded(folds.folded(span), share));
}

struct Tick {
    int x = 0;
    std::string label;
};

/// Round times since the origin, at least `spacing` pixels apart, with the digits that tell them apart.
std::vector<Tick> rulerTicks(const Viewport& viewport, Nanos origin, int spacing);

/// A time from the trace's start, with the digits that the step needs, in the unit that suits `latest`.
std::string timeLabel(Nanos time, Nanos step, Nanos latest);

}  // namespace slicescope
