#pragma once

#include <string>

#include "analysis/model/span.h"

namespace slicescope {

/// A range of time laid over a number of pixels.
struct Viewport {
    Span range{0, 1};
    int width = 1;

    /// Times far outside give an x just outside, so that a shape's coordinates stay small.
    int xOf(Nanos time) const;
    Nanos timeAt(double x) const { return range.start + lengthOf(x); }
    Nanos lengthOf(double pixels) const;

    /// A factor above 1 zooms in. The time under x stays there.
    Span zoomed(double x, double factor) const;
    Span panned(double pixels) const;
};

/// The nearest range that lies within the bounds and is long enough to draw.
Span confined(Span range, Span bounds);
/// The span with a share of its length added on either side.
Span padded(Span span, double share);

struct Tick {
    int x = 0;
    std::string label;
};

/// Round times since the origin, at least `spacing` pixels apart, with the digits that tell them apart.
std::vector<Tick> rulerTicks(const Viewport& viewport, Nanos origin, int spacing);

/// A time from the trace's start, with the digits that the step needs, in the unit that suits `latest`.
std::string timeLabel(Nanos time, Nanos step, Nanos latest);

}  // namespace slicescope
