#pragma once

#include "analysis/features/registry.h"
#include "analysis/features/stalls/gap_bars.h"

namespace slicescope {

/// All that the window's panels and tabs show about a range, worked out off the UI thread.
struct RangeReport {
    struct TabFigures {
        std::vector<Chart> charts;
        std::vector<GapBar> bars;
        Table matrix;
    };

    RangeReport(const Analysis& analysis, Span range) : report(buildReport(analysis, range)) {
        for (const Tab* tab : allParts(&Feature::tabs)) {
            const auto& [charts, bars, matrix, flames] = tab->figures;
            figures.push_back({charts != nullptr ? charts(analysis, range, report) : std::vector<Chart>(),
                               bars != nullptr ? bars(analysis.trace, report) : std::vector<GapBar>(),
                               matrix != nullptr ? matrix(analysis.trace, report) : Table()});
        }
    }

    Report report;
    /// In the order of the tabs.
    std::vector<TabFigures> figures;
};

}  // namespace slicescope
