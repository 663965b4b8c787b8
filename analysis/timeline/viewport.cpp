#include "analysis/timeline/viewport.h"

#include <fmt/format.h>

#include <cmath>

#include "analysis/model/statistics.h"

namespace slicescope {
namespace {

constexpr Nanos kShortestView = 20;
constexpr double kLongestView = 1e18;

constexpr Nanos kMinute = 60 * kSecond;
/// From here on, times are written as on a clock.
constexpr Nanos kLongTime = 10 * kMinute;

Nanos roundStepFrom(Nanos least) {
    for (const Nanos seconds :
         {15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10'800, 21'600, 43'200, 86'400}) {
        if (least > 10 * kSecond && seconds * kSecond >= least) {
            return seconds * kSecond;
        }
    }
    for (Nanos decade = 1;; decade *= 10) {
        for (const Nanos step : {decade, 2 * decade, 5 * decade}) {
            if (step >= least) {
                return step;
            }
        }
    }
}

/// In integers, since a double cannot hold the nanoseconds of a long trace.
std::string decimalsOf(Nanos time, Nanos step, Nanos unit) {
    std::string decimals;
    for (Nanos digit = unit; digit > step; digit /= 10) {
        decimals += std::to_string(time % digit / (digit / 10));
    }
    return decimals.empty() ? "" : '.' + decimals;
}

}  // namespace

std::string timeLabel(Nanos time, Nanos step, Nanos latest) {
    if (latest >= kLongTime) {
        return fmt::format("{}:{:02}:{:02}{}", time / kMinute / 60, time / kMinute % 60, time / kSecond % 60,
                           decimalsOf(time, step, kSecond));
    }
    Nanos unit = kSecond;
    const auto names = {"s", "ms", "µs", "ns"};
    const auto* name = names.begin();
    for (; unit > std::max<Nanos>(latest, 1); unit /= 1000) {
        ++name;
    }
    return fmt::format("{}{} {}", time / unit, decimalsOf(time, step, unit), *name);
}

int Viewport::xOf(Nanos time) const {
    constexpr double kOverhang = 8;
    const double x = static_cast<double>(time - range.start) * width / static_cast<double>(range.length());
    return static_cast<int>(std::lround(std::clamp(x, -kOverhang, width + kOverhang)));
}

Nanos Viewport::lengthOf(double pixels) const {
    return std::llround(pixels * static_cast<double>(range.length()) / width);
}

Span Viewport::zoomed(double x, double factor) const {
    const double wanted = static_cast<double>(range.length()) / factor;
    const Nanos length = std::llround(std::clamp<double>(wanted, kShortestView, kLongestView));
    const Nanos start = timeAt(x) - scaled(length, x / width);
    return {start, start + length};
}

Span Viewport::panned(double pixels) const {
    return {range.start + lengthOf(pixels), range.end + lengthOf(pixels)};
}

Span confined(Span range, Span bounds) {
    bounds.end = std::max(bounds.end, bounds.start + kShortestView);
    const Nanos length = std::clamp(range.length(), kShortestView, bounds.length());
    const Nanos start =
        std::clamp(range.start - (length - range.length()) / 2, bounds.start, bounds.end - length);
    return {start, start + length};
}

Span padded(Span span, double share) {
    const Nanos margin = scaled(std::min(span.length(), kAllTime.end / 8), share);
    return {span.start - margin, span.end + margin};
}

std::vector<Tick> rulerTicks(const Viewport& viewport, Nanos origin, int spacing) {
    const Span shown{std::max<Nanos>(0, viewport.range.start - origin), viewport.range.end - origin};
    const Nanos step = roundStepFrom(std::min(viewport.lengthOf(spacing) + 1, kSecond * kSecond));
    std::vector<Tick> ticks;
    for (Nanos time = (shown.start + step - 1) / step * step; time < shown.end; time += step) {
        ticks.push_back({viewport.xOf(origin + time), timeLabel(time, step, shown.end - 1)});
    }
    return ticks;
}

}  // namespace slicescope
