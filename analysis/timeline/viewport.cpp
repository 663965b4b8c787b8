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
    const Span shown = folds->folded(range);
    const double x = static_cast<double>(folds->folded(time) - shown.start) * width /
                     static_cast<double>(std::max<Nanos>(1, shown.length()));
    return static_cast<int>(std::lround(std::clamp(x, -kOverhang, width + kOverhang)));
}

Nanos Viewport::lengthOf(double pixels) const {
    return std::llround(pixels * static_cast<double>(folds->folded(range).length()) / width);
}

Span Viewport::zoomed(double x, double factor) const {
    const double wanted = static_cast<double>(lengthOf(width)) / factor;
    const Nanos length = std::llround(std::clamp<double>(wanted, kShortestView, kLongestView));
    const Nanos start = folds->folded(range.start) + lengthOf(x) - scaled(length, x / width);
    return folds->unfolded({start, start + length});
}

Span Viewport::panned(double pixels) const {
    const Span shown = folds->folded(range);
    return folds->unfolded({shown.start + lengthOf(pixels), shown.end + lengthOf(pixels)});
}

Span Viewport::centredOn(Nanos time) const {
    const Nanos length = folds->folded(range).length();
    const Nanos start = folds->folded(time) - length / 2;
    return folds->unfolded({start, start + length});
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
    viewport.folds->set().forEachHole({origin + shown.start, viewport.range.end}, [&](Span part) {
        for (Nanos time = (part.start - origin + step - 1) / step * step; origin + time < part.end;
             time += step) {
            // Two on either side of a fold may be nearer than a step.
            if (const int x = viewport.xOf(origin + time);
                ticks.empty() || x - ticks.back().x >= spacing - 1) {
                ticks.push_back({x, timeLabel(time, step, shown.end - 1)});
            }
        }
    });
    return ticks;
}

}  // namespace slicescope
