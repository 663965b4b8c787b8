#pragma once

#include "analysis/features/stalls/gap_bars.h"
#include "analysis/table/chart.h"
#include "analysis/timeline/timeline.h"

// The timeline gives the processes' colours.
namespace slicescope::html {

/// Side by side, as many as fit into that many bytes. A chart without series is left out, but for its
/// caption.
std::string chartsOf(const Timeline& timeline, std::span<const Chart> charts, std::size_t mostBytes);

std::string barsOf(const Timeline& timeline, std::span<const GapBar> bars, std::size_t mostBytes);

}  // namespace slicescope::html
