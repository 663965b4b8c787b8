#pragma once

#include "analysis/table/chart.h"

namespace slicescope {

struct ChartAxis {
    double low = 0;
    /// Always above `low`.
    double high = 1;

    double shareOf(double value) const { return (value - low) / (high - low); }
};

struct ChartAxes {
    ChartAxis x;
    ChartAxis y;
};

/// They hold every point, every stack of bars and the mark, with room for the mark's label.
ChartAxes axesOf(const Chart& chart);

struct AxisTick {
    double value = 0;
    std::string label;
};

/// Round values, at most `steps` steps across the axis.
std::vector<AxisTick> ticksOf(const ChartAxis& axis, int steps);

}  // namespace slicescope
