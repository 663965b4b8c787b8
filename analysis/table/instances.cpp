#include "analysis/table/instances.h"

#include <fmt/format.h>

#include <numeric>
#include <ranges>

#include "analysis/model/statistics.h"
#include "analysis/table/format.h"

namespace slicescope {
namespace {

/// Takes the indexes of the spans, the longest first.
Chart histogramOf(const Occurrences& found, std::span<const std::uint32_t> order) {
    constexpr Nanos kBins = 40;
    const auto lengthAt = [&](std::size_t rank) { return found.spans[order[rank]].length(); };
    const Nanos least = lengthAt(order.size() - 1);
    const Nanos usual = lengthAt(order.size() / 2);
    // A few outliers must not squeeze all the rest into one bar.
    const Nanos most = std::min(lengthAt(0), 3 * lengthAt(order.size() / 100));
    const Nanos width = (most - least) / kBins + 1;
    const bool isShort = usual < 1'000'000;
    const auto xOf = [&](Nanos time) { return milliseconds(time) * (isShort ? 1000 : 1); };

    Chart chart{.title = found.title,
                .xTitle = fmt::format("Duration ({}){}", isShort ? "µs" : "ms",
                                      most < lengthAt(0) ? "; the last bar has all longer ones" : ""),
                .yTitle = capitalised(found.plural),
                .barWidth = xOf(width),
                .mark = ChartMark{"median " + formatDuration(usual), xOf(usual), xOf(usual), xOf(usual)},
                .startsAtZero = false};
    ChartSeries& bars = chart.series.emplace_back(
        ChartSeries{elided(found.title, 40), found.process, ChartSeries::Style::Bars});
    for (Nanos last = -1; const std::uint32_t index : std::views::reverse(order)) {
        const Span span = found.spans[index];
        if (const Nanos bin = (std::min(span.length(), most) - least) / width;
            std::exchange(last, bin) != bin) {
            bars.points.push_back({xOf(least + bin * width + width / 2)});
        }
        ++bars.points.back().y;
        bars.points.back().evidence = span;
    }
    return chart;
}

}  // namespace

Instances instancesOf(const Occurrences& found) {
    // A row takes some 300 bytes.
    constexpr std::size_t kMostRows = 500'000;
    Table list{
        "instances",
        found.title,
        {{.key = "index", .title = "No.", .unit = Unit::Count, .meaning = "Its place among them in time"},
         {.key = "start_ns", .title = "At", .unit = Unit::Time, .meaning = "When it began"},
         {.key = "duration_ns",
          .title = "Duration",
          .unit = Unit::Duration,
          .meaning = "Its end minus its start"}}};
    list.columns.insert(list.columns.end(), found.columns.begin(), found.columns.end());
    list.whyEmpty = "None starts in this range.";
    if (found.spans.empty()) {
        return {std::move(list)};
    }
    std::vector<std::uint32_t> order(found.spans.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(),
                             [&](std::uint32_t index) { return found.spans[index].length(); });
    for (const std::uint32_t index : std::span(order).first(std::min(order.size(), kMostRows))) {
        const Span span = found.spans[index];
        Row& row = list.rows.emplace_back(
            Row{{std::int64_t{index} + 1, span.start, span.length()}, found.process, span});
        if (found.cellsOf) {
            std::ranges::move(found.cellsOf(index), std::back_inserter(row.cells));
        }
    }
    if (order.size() > kMostRows) {
        list.note = fmt::format("These are the slowest {} of {}; a narrower range shows the others.",
                                formatCount(kMostRows), formatCount(std::ssize(order)));
    }
    return {std::move(list), histogramOf(found, order)};
}

}  // namespace slicescope
