#pragma once

#include "analysis/table/scope.h"

namespace slicescope {

/// The figures of one series' frames that start in a range.
struct FrameSummary {
    std::span<const Frame> frames;
    /// Those after the warm-up, or all if there are none. The times below are theirs.
    std::span<const Frame> steady;
    std::optional<Nanos> period;
    Nanos p50 = 0;
    Nanos p99 = 0;
    Nanos aloneP50 = 0;
    Span slowest;
    /// Unset without a deadline.
    std::optional<std::int64_t> misses;
    std::optional<std::int64_t> missesIfAlone;
};

/// Nothing if no frame starts in the range.
std::optional<FrameSummary> summariseFrames(const Scope& scope, const FrameSeries& series);

/// A row for each series.
Table framesTable(const Scope& scope);
/// A row for each frame, with where its time went.
Table frameTimesTable(const Scope& scope);
/// Those of the rows above that exceed the deadline, the slowest first.
Table deadlineMissesTable(const Scope& scope);

}  // namespace slicescope
