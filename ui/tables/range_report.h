#pragma once

#include "analysis/render/charts/address_chart.h"
#include "analysis/render/charts/gap_bars.h"
#include "analysis/table/report.h"

namespace slicescope {

/// All that the window's panels and tabs show about a range, worked out off the UI thread.
struct RangeReport {
    RangeReport(const Analysis& analysis, Span range)
        : report(buildReport(analysis, range)),
          stays(stayCharts(analysis, range)),
          latencies(latencyCharts(analysis, range)),
          addresses(addressCharts(analysis, range)),
          gaps(gapBars(analysis.trace, *report.table("gaps"))) {}

    Report report;
    std::vector<Chart> stays;
    std::vector<Chart> latencies;
    std::vector<Chart> addresses;
    std::vector<GapBar> gaps;
};

}  // namespace slicescope
