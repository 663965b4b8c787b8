#include <fmt/format.h>

#include "analysis/render/html/markup.h"
#include "analysis/render/html/parts.h"
#include "analysis/table/chart.h"
#include "analysis/table/format.h"

namespace slicescope::html {
namespace {

using Style = ChartSeries::Style;

constexpr double kWidth = 450;
constexpr double kHeight = 170;
constexpr std::size_t kMostCharts = 8;
constexpr std::size_t kMostLegendEntries = 6;
constexpr std::size_t kMostDots = 100;

/// By a series's kind, from its point: they differ in shape as well as colour.
constexpr std::array kDotPaths{"m0-3l3 5h-6z", "m0 3l3-5h-6z", "m-2-2l4 4m0-4l-4 4", "m0-2l2 2-2 2-2-2z"};

class ChartDrawing {
public:
    ChartDrawing(const Timeline& timeline, const Chart& chart)
        : timeline_(timeline), chart_(chart), axes_(axesOf(chart)) {}

    std::string figure() {
        std::string shapes = grid();
        std::string items;
        for (std::size_t count = 0; const ChartSeries& series : chart_.series) {
            shapes += series.style == Style::Bars   ? bars(series)
                      : series.style == Style::Dots ? dots(series)
                                                    : line(series);
            if (++count <= kMostLegendEntries) {
                items += "<li>" + sampleOf(series) + escaped(series.name, 60) + "</li>";
            }
        }
        if (chart_.series.size() > kMostLegendEntries) {
            items += fmt::format("<li>and {} more</li>", chart_.series.size() - kMostLegendEntries);
        }
        return fmt::format(
            "<figure class=\"chart\"><figcaption>{0}</figcaption>\n"
            R"(<svg viewBox="-50 -24 {1} {2}" role="img" aria-label="{0}: {3}">{4}{5}</svg>)"
            "\n{6}</figure>\n",
            escaped(chart_.title), kWidth + 62, kHeight + 66, escaped(chart_.yTitle), shapes, mark(),
            legend(items));
    }

private:
    double xOf(double value) const { return kWidth * axes_.x.shareOf(value); }
    double yOf(double value) const { return kHeight * (1 - axes_.y.shareOf(value)); }
    Rgb rgbOf(const ChartSeries& series) const { return processRgb(timeline_.colourOf(series.process)); }

    static std::string dotPath(std::size_t kind, const std::string& path) {
        return fmt::format(R"(<path class="dots" fill="{0}" stroke="{0}" d="{1}"/>)", cssColour(dotRgb(kind)),
                           path);
    }

    std::string sampleOf(const ChartSeries& series) const {
        if (series.style == Style::Dots) {
            return R"(<svg viewBox="-4 -4 8 8">)" +
                   dotPath(series.kind, std::string("M0 0") + kDotPaths.at(series.kind)) + "</svg>";
        }
        return series.style == Style::Reference ? R"(<i class="reference"></i>)" : swatch(rgbOf(series));
    }

    std::string grid() const {
        std::string lines;
        std::string labels;
        for (const AxisTick& tick : ticksOf(axes_.y, 5)) {
            // Nothing stays half a time.
            if (chart_.barWidth == 0 ||
                tick.value == static_cast<double>(static_cast<std::int64_t>(tick.value))) {
                lines += fmt::format("M0 {:.1f}H{}", yOf(tick.value), kWidth);
                labels += fmt::format(R"(<text class="end" x="-6" y="{:.0f}">{}</text>)", yOf(tick.value) + 4,
                                      chart_.barWidth > 0 ? fmt::format("{:.0f}", tick.value) : tick.label);
            }
        }
        for (const AxisTick& tick : ticksOf(axes_.x, 7)) {
            lines += fmt::format("M{:.1f} {}v5", xOf(tick.value), kHeight);
            labels += fmt::format(R"(<text class="middle" x="{:.0f}" y="{}">{}</text>)", xOf(tick.value),
                                  kHeight + 18, tick.label);
        }
        return fmt::format(
            R"(<path class="grid" d="{}M0 {}H{}"/><g class="faint">{})"
            R"(<text x="-46" y="-11">{}</text><text class="middle" x="{}" y="{}">{}</text></g>)",
            lines, kHeight, kWidth, labels, escaped(chart_.yTitle), kWidth / 2, kHeight + 36,
            escaped(chart_.xTitle));
    }

    std::string bars(const ChartSeries& series) {
        const double width = 0.9 * (xOf(chart_.barWidth) - xOf(0));
        std::string path;
        for (const ChartPoint& point : series.points) {
            const double below = std::exchange(stacks_[point.x], stacks_[point.x] + point.y);
            path += fmt::format("M{0:.1f} {1:.1f}h{2:.1f}V{3:.1f}h-{2:.1f}z", xOf(point.x) - width / 2,
                                yOf(below), width, yOf(below + point.y));
        }
        return fmt::format(R"(<path fill="{}" d="{}"/>)", cssColour(rgbOf(series)), path);
    }

    std::string line(const ChartSeries& series) const {
        std::string path;
        std::string points;
        for (const ChartPoint& point : series.points) {
            const std::string place = fmt::format("{:.1f} {:.1f}", xOf(point.x), yOf(point.y));
            path += (path.empty() ? "M" : "L") + place;
            points += series.points.size() <= kMostDots ? "M" + place + "h0" : "";
        }
        if (series.style == Style::Reference) {
            return R"(<path class="reference" d=")" + path + "\"/>";
        }
        return fmt::format(R"(<g stroke="{}"><path class="line" d="{}"/><path class="points" d="{}"/></g>)",
                           cssColour(rgbOf(series)), path, points);
    }

    std::string dots(const ChartSeries& series) const {
        std::string path;
        for (const ChartPoint& point : series.points) {
            const double stretch = yOf(point.y) - yOf(point.y + point.height);
            path += fmt::format("M{:.0f} {:.0f}{}{}", xOf(point.x), yOf(point.y),
                                stretch >= 3 ? fmt::format("v-{0:.0f}v{0:.0f}", stretch) : "",
                                kDotPaths.at(series.kind));
        }
        return dotPath(series.kind, path);
    }

    std::string mark() const {
        if (!chart_.mark) {
            return {};
        }
        const ChartMark& mark = *chart_.mark;
        if (chart_.barWidth == 0) {
            return fmt::format(R"(<path class="wait" d="M0 {:.1f}H{}"/>)"
                               R"(<text class="end late" x="{}" y="{:.0f}">{}</text>)",
                               yOf(mark.value), kWidth, kWidth, yOf(mark.value) - 5, escaped(mark.label));
        }
        const bool roomAfter = axes_.x.shareOf(mark.value) < 0.5;
        return fmt::format(
            R"(<path class="interval" d="M{:.1f} 0H{:.1f}V{}H{:.1f}z"/>)"
            R"(<path class="evidence" d="M{:.1f} 0V{}"/><text class="{}" x="{:.0f}" y="12">{}</text>)",
            xOf(mark.low), xOf(mark.high), kHeight, xOf(mark.low), xOf(mark.value), kHeight,
            roomAfter ? "bold" : "bold end", roomAfter ? xOf(mark.high) + 6 : xOf(mark.low) - 6,
            escaped(mark.label));
    }

    const Timeline& timeline_;
    const Chart& chart_;
    ChartAxes axes_;
    std::map<double, double> stacks_;
};

std::string barOf(const Timeline& timeline, const GapBar& bar) {
    constexpr double kLeastInKey = 0.001;
    std::string parts;
    std::string items;
    double running = 1;
    const auto add = [&](Rgb colour, double share, const std::string& label) {
        if (share >= kLeastInKey) {
            parts += fmt::format(R"(<span style="--c:{};flex:{:.1f}" title="{}"></span>)", cssColour(colour),
                                 100 * share, escaped(label));
            items += "<li>" + swatch(colour) + escaped(label) + "</li>";
        }
    };
    for (const GapBar::Part& part : bar.parts) {
        add(gapRgb(part.cause), part.share, part.label);
        running -= part.share;
    }
    add(processRgb(timeline.colourOf(bar.process)), running, "Kernels " + formatPercent(running));
    return fmt::format("<figure><figcaption>{}</figcaption><div class=\"stack\">{}</div>{}</figure>\n",
                       escaped(bar.title), parts, legend(items));
}

std::string noteOnRest(std::int64_t count, std::string_view noun) {
    return count == 0 ? "" : note(counted(count, noun) + " left out for size. The window shows all.");
}

}  // namespace

std::string chartsOf(const Timeline& timeline, std::span<const Chart> charts, std::size_t mostBytes) {
    Budget budget(mostBytes);
    std::string figures;
    std::string captions;
    std::size_t count = 0;
    std::int64_t rest = 0;
    for (const Chart& chart : charts) {
        if (chart.series.empty() && chart.caption.empty()) {
            continue;
        }
        const std::string caption = (charts.size() > 1 ? chart.title + ": " : "") + chart.caption;
        const bool fits =
            ++count <= kMostCharts &&
            (chart.caption.empty() || budget.spend("<p>" + prose(caption) + "</p>\n", captions)) &&
            (chart.series.empty() || budget.spend(ChartDrawing(timeline, chart).figure(), figures));
        rest += fits ? 0 : 1;
    }
    // A lone chart has room for its caption beside it.
    const bool isAlone = count == 1 && !figures.empty();
    return (isAlone ? "" : captions) +
           (figures.empty() ? ""
                            : "<div class=\"charts\">\n" + figures + (isAlone ? captions : "") + "</div>\n") +
           noteOnRest(rest, "chart");
}

std::string barsOf(const Timeline& timeline, std::span<const GapBar> bars, std::size_t mostBytes) {
    Budget budget(mostBytes);
    std::string figures;
    std::size_t count = 0;
    while (count < std::min(bars.size(), kMostCharts) &&
           budget.spend(barOf(timeline, bars[count]), figures)) {
        ++count;
    }
    return figures + noteOnRest(static_cast<std::int64_t>(bars.size() - count), "more bar");
}

}  // namespace slicescope::html
