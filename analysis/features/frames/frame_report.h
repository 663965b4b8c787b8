#pragma once

#include "analysis/features/frames/frames.h"
#include "analysis/table/feature.h"

namespace slicescope {

const std::vector<FrameSeries>& framesOf(const Analysis& analysis);
/// By ProcessId.
const std::vector<std::optional<Nanos>>& deadlinesOf(const Analysis& analysis);
inline bool hasDeadlines(const Analysis& analysis) {
    return std::ranges::any_of(deadlinesOf(analysis),
                               [](std::optional<Nanos> time) { return time.has_value(); });
}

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

extern const TableSpec kFramesTable;
extern const TableSpec kFrameTimesTable;
extern const TableSpec kDeadlineMissesTable;

/// For each series of frames, the latency of those that start in the range. A long series keeps the
/// slowest and the fastest of every few frames, so that no spike is lost.
std::vector<Chart> latencyCharts(const Analysis& analysis, Span range, std::size_t mostPoints = 2000);

}  // namespace slicescope
