#include "analysis/features/frames/pacing.h"

#include <cmath>
#include <numeric>

#include "analysis/model/statistics.h"

namespace slicescope {
namespace {

constexpr std::size_t kLeastFrames = 10;
/// Clocks drift and timers are reset, so a long run is judged in windows of about this many frames.
constexpr std::size_t kWindow = 64;
/// A loop that begins its next frame sooner than this after the last has not waited for anything.
constexpr Nanos kLeastPause = 250'000;

/// By frame: the number of the tick that began it. A late frame is made up for, and a dropped one never is.
std::vector<double> ticksOf(std::span<const Span> frames, Nanos beat) {
    constexpr std::size_t kCatchingUp = 4;
    std::vector<double> ticks{0};
    const auto lagOf = [&](std::size_t index, double tick) {
        return fractionOf(frames[index].start - frames[0].start, beat) - tick;
    };
    for (std::size_t index = 1; index < frames.size(); ++index) {
        double before = lagOf(index - 1, ticks.back());
        double after = lagOf(index, ticks.back() + 1);
        const bool isLate = after - before > 0.25;
        for (std::size_t step = 1; isLate && step < kCatchingUp; ++step) {
            if (step < index) {
                before = std::min(before, lagOf(index - 1 - step, ticks[index - 1 - step]));
            }
            if (index + step < frames.size()) {
                after = std::min(after, lagOf(index + step, ticks.back() + 1 + static_cast<double>(step)));
            }
        }
        ticks.push_back(ticks.back() + 1 + (isLate ? std::max(0.0, std::round(after - before)) : 0));
    }
    return ticks;
}

/// The squared errors of three ways to foretell when a frame begins.
struct Fit {
    /// On a tick of the clock that fits best.
    double byClock = 0;
    /// One period after the frame before began.
    double byStart = 0;
    /// The usual pause after the frame before ended.
    double byEnd = 0;
    double beat = 0;
};

Fit fitOf(std::span<const Span> frames, std::span<const double> ticks, Nanos pause) {
    const auto count = static_cast<double>(frames.size());
    const auto timeOf = [&](std::size_t index) {
        return static_cast<double>(frames[index].start - frames[0].start);
    };
    double meanTick = 0;
    double meanTime = 0;
    for (std::size_t index = 0; index < frames.size(); ++index) {
        meanTick += ticks[index] / count;
        meanTime += timeOf(index) / count;
    }
    double spread = 0;
    double trend = 0;
    for (std::size_t index = 0; index < frames.size(); ++index) {
        spread += std::pow(ticks[index] - meanTick, 2);
        trend += (ticks[index] - meanTick) * (timeOf(index) - meanTime);
    }
    Fit fit{.beat = trend / spread};
    const auto offsetOf = [&](std::size_t index) {
        return timeOf(index) - meanTime - fit.beat * (ticks[index] - meanTick);
    };
    for (std::size_t index = 0; index < frames.size(); ++index) {
        fit.byClock += std::pow(offsetOf(index), 2) / count;
        if (index > 0) {
            fit.byStart += std::pow(offsetOf(index) - offsetOf(index - 1), 2) / (count - 1);
            // Whatever the clock may put down to dropped frames, the pause may too.
            const auto excess = static_cast<double>(frames[index].start - frames[index - 1].end - pause);
            const double dropped = (ticks[index] - ticks[index - 1] - 1) * fit.beat;
            fit.byEnd += std::min(std::pow(excess, 2), std::pow(excess - dropped, 2)) / (count - 1);
        }
    }
    return fit;
}

/// Whether the steps come round again, as those of a free loop do that has extra work every few frames. Such
/// a loop stays near a straight line too.
bool repeatsItself(std::span<const Nanos> steps) {
    const double mean = fractionOf(std::reduce(steps.begin(), steps.end()), steps.size());
    const auto covarianceAt = [&](std::size_t lag) {
        double sum = 0;
        for (std::size_t index = lag; index < steps.size(); ++index) {
            sum +=
                (static_cast<double>(steps[index]) - mean) * (static_cast<double>(steps[index - lag]) - mean);
        }
        return sum / static_cast<double>(steps.size() - lag);
    };
    for (std::size_t lag = 2; lag <= steps.size() / 3; ++lag) {
        if (covarianceAt(lag) > 0.8 * covarianceAt(0)) {
            return true;
        }
    }
    return false;
}

struct Verdict {
    Pace pace;
    /// It is paced by a margin that a free loop reaches too now and then.
    bool isNarrow = false;
};

/// A clock makes up for each late start and each slow frame, so its starts stay near a straight line. Those
/// of a free loop wander off it, the further the longer it runs.
Verdict judge(std::span<const Span> frames) {
    // A loop's first frame need not wait for a tick.
    frames = frames.subspan(frames.size() > kLeastFrames ? 1 : 0);
    std::vector<Nanos> steps;
    std::vector<Nanos> pauses;
    for (std::size_t index = 1; index < frames.size(); ++index) {
        steps.push_back(frames[index].start - frames[index - 1].start);
        pauses.push_back(frames[index].start - frames[index - 1].end);
    }
    const Nanos usual = median(steps);
    const Nanos pause = quantile(pauses, 0.5);
    if (pause < std::max(kLeastPause, usual / 50) || usual <= 0) {
        return {{false}};
    }
    const std::vector<double> ticks = ticksOf(frames, usual);
    const Fit fit = fitOf(frames, ticks, pause);
    // Rounding alone leaves this much, and then neither explanation is the better.
    if (frames.size() < kLeastFrames || fit.byEnd < 1) {
        return {};
    }
    // In simulation, 3% of free loops with pauses of normal scatter stay closer to the line than this.
    const double chance = 0.42 + 0.0145 * static_cast<double>(frames.size());
    const double againstEnd = std::sqrt(fit.byClock / fit.byEnd);
    const bool wanders = std::sqrt(fit.byClock) > std::clamp(chance, 1.0, 1.5) * std::sqrt(fit.byStart) + 1;
    const auto dropped = static_cast<std::int64_t>(ticks.back()) + 1 - std::ssize(frames);
    // Starts that fall anywhere between the ticks, or on few of them, keep to no clock.
    if (std::sqrt(fit.byClock) > fit.beat / 4 || 2 * dropped > std::ssize(frames) || againstEnd > 1.05) {
        return {{false}};
    }
    for (std::size_t index = 0; index < steps.size(); ++index) {
        steps[index] -= std::llround((ticks[index + 1] - ticks[index] - 1) * fit.beat);
    }
    // Jitter alone leaves a ratio of 0.7, and pauses that make up for slow frames one far below. Short of
    // that, the scatter may come from the loop's own work: if it repeats, or is less than any timer's.
    constexpr double kLeastJitter = 10'000;
    const bool mayBeAPattern =
        againstEnd > 0.25 && (std::sqrt(fit.byEnd) < kLeastJitter || repeatsItself(steps));
    if (wanders || mayBeAPattern || againstEnd > std::min(chance, 1.0)) {
        return {};
    }
    constexpr double kWellWithinChance = 0.8;
    constexpr double kBeyondChance = 0.4;
    return {{true, std::llround(fit.beat), {}, againstEnd < kBeyondChance}, againstEnd > kWellWithinChance};
}

void addDroppedTicks(std::span<const Span> frames, Pace& pace) {
    // A longer silence is the input stopping, and no run of dropped frames.
    constexpr std::int64_t kMostInARow = 100;
    const std::vector<double> ticks = ticksOf(frames, pace.beat);
    for (std::size_t index = 1; index < frames.size(); ++index) {
        const std::int64_t missed = std::llround(ticks[index] - ticks[index - 1]) - 1;
        for (std::int64_t tick = 1; tick <= missed && missed <= kMostInARow; ++tick) {
            pace.dropped.push_back(frames[index - 1].start + tick * pace.beat);
        }
    }
}

}  // namespace

Pace findPace(std::span<const std::span<const Span>> stretches) {
    std::size_t paced = 0;
    std::size_t narrowly = 0;
    std::size_t beyondChance = 0;
    std::size_t free = 0;
    std::size_t all = 0;
    std::vector<Nanos> beats;
    for (const std::span<const Span> frames : stretches) {
        const std::size_t windows =
            frames.size() < 2 ? 0 : std::max<std::size_t>(1, (frames.size() + kWindow / 2) / kWindow);
        for (std::size_t window = 0; window < windows; ++window) {
            const std::size_t from = frames.size() * window / windows;
            const std::size_t count = frames.size() * (window + 1) / windows - from;
            const auto [pace, isNarrow] = judge(frames.subspan(from, count));
            all += count;
            paced += pace.isPaced == true ? count : 0;
            narrowly += isNarrow ? count : 0;
            beyondChance += pace.isBeyondChance ? count : 0;
            free += pace.isPaced == false ? count : 0;
            if (pace.isPaced == true) {
                beats.push_back(pace.beat);
            }
        }
    }
    // Each window gives a free loop another chance, so narrow passes must outweigh those that show no clock.
    const bool mayBeLuck = narrowly == paced && 2 * paced < 3 * free;
    if (all == 0 || 2 * paced < all || mayBeLuck) {
        return 4 * free > 3 * all ? Pace{false} : Pace{};
    }
    Pace pace{true, median(beats), {}, 2 * beyondChance > all || beats.size() > 2};
    for (const std::span<const Span> frames : stretches) {
        addDroppedTicks(frames, pace);
    }
    return pace;
}

}  // namespace slicescope
