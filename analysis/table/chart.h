#pragma once

#include <string>

#include "analysis/model/span.h"

namespace slicescope {

struct ChartPoint {
    double x = 0;
    double y = 0;
    /// Where on the timeline to see it.
    Span evidence;
    /// A dot may stand for a stretch of y, which ends this far above it.
    double height = 0;
};

struct ChartSeries {
    /// Bars are stacked on those of the series before.
    enum class Style { Bars, Line, Reference, Dots };

    std::string name;
    ProcessId process = kNone;
    Style style = Style::Line;
    /// Sorted by x.
    std::vector<ChartPoint> points;
    /// Dots of one process differ by kind, and each kind has a look of its own.
    std::size_t kind = 0;
};

/// A value to compare the series with: on x for bars, on y for lines.
struct ChartMark {
    std::string label;
    double value = 0;
    double low = 0;
    double high = 0;
};

/// All its text is plain, and safe to print.
struct Chart {
    std::string title;
    /// What the chart shows, in sentences.
    std::string caption;
    std::string xTitle;
    std::string yTitle;
    /// Above 0 for a histogram.
    double barWidth = 0;
    std::vector<ChartSeries> series;
    std::optional<ChartMark> mark;
    /// Shown in place of the series when there are none.
    std::string whyEmpty;
    /// Otherwise a histogram begins at its first bar.
    bool startsAtZero = true;
};

inline double milliseconds(Nanos time) { return static_cast<double>(time) / 1e6; }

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
