#include <fmt/format.h>

#include <cmath>
#include <map>

#include "analysis/table/chart.h"

namespace slicescope {

ChartAxes axesOf(const Chart& chart) {
    std::optional<ChartAxis> x;
    double top = 0;
    std::map<double, double> stacks;
    for (const ChartSeries& series : chart.series) {
        for (const ChartPoint& point : series.points) {
            x = {std::min(x ? x->low : point.x, point.x), std::max(x ? x->high : point.x, point.x)};
            const bool isBar = series.style == ChartSeries::Style::Bars;
            top = std::max(top, isBar ? stacks[point.x] += point.y : point.y + point.height);
        }
    }
    if (!x) {
        return {};
    }
    if (chart.barWidth > 0 && !chart.startsAtZero) {
        x = {x->low - chart.barWidth, x->high + chart.barWidth};
    } else if (chart.barWidth > 0) {
        x = {0, 1.08 * std::max(x->high + chart.barWidth / 2, chart.mark ? chart.mark->high : 0)};
    } else {
        const double margin = x->high > x->low ? 0.02 * (x->high - x->low) : 0.5;
        x = {x->low - margin, x->high + margin};
        top = std::max(top, chart.mark ? chart.mark->value : 0);
    }
    top = top > 0 ? top : 1;
    const bool hasDots = chart.series.front().style == ChartSeries::Style::Dots;
    return {*x, hasDots ? ChartAxis{-0.04 * top, 1.04 * top} : ChartAxis{0, 1.25 * top}};
}

std::vector<AxisTick> ticksOf(const ChartAxis& axis, int steps) {
    const double least = (axis.high - axis.low) / steps;
    const double decade = std::pow(10, std::floor(std::log10(least)));
    const double step = decade * (least <= decade       ? 1
                                  : least <= 2 * decade ? 2
                                  : least <= 5 * decade ? 5
                                                        : 10);
    const int decimals = step >= 1 ? 0 : static_cast<int>(std::ceil(-std::log10(step) - 1e-9));
    std::vector<AxisTick> ticks;
    for (int index = 0; index <= steps; ++index) {
        if (const double value = (std::ceil(axis.low / step) + index) * step; value <= axis.high) {
            ticks.push_back({value, fmt::format("{:.{}f}", value, decimals)});
        }
    }
    return ticks;
}

}  // namespace slicescope
