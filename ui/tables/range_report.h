#pragma once

#include "analysis/features/registry.h"
#include "analysis/features/stalls/gap_bars.h"
#include "ui/common/document.h"

namespace slicescope {

/// All that the window's panels and tabs show about a range, worked out off the UI thread.
struct RangeReport {
    struct TabFigures {
        std::vector<Chart> charts;
        std::vector<GapBar> bars;
        Table matrix;
    };

    RangeReport(const Document& document, Span range)
        : report(buildReport(document.analysis, range, usualTableNames(), document.shown)) {
        const Analysis& analysis = document.analysis;
        const Scope scope = document.scopeOf(range);
        for (const Tab* tab : allParts(&Feature::tabs)) {
            const auto& [charts, bars, matrix, flames] = tab->figures;
            figures.push_back({charts != nullptr ? charts(analysis, range, report) : std::vector<Chart>(),
                               bars != nullptr ? bars(analysis.trace, report) : std::vector<GapBar>(),
                               matrix != nullptr ? matrix(analysis.trace, report) : Table()});
            std::erase_if(figures.back().charts, [&](const Chart& chart) {
                return !chart.series.empty() &&
                       std::ranges::none_of(chart.series,
                                            [&](const ChartSeries& one) { return scope.shows(one.process); });
            });
        }
    }

    Report report;
    /// In the order of allParts(&Feature::tabs).
    std::vector<TabFigures> figures;
};

}  // namespace slicescope
