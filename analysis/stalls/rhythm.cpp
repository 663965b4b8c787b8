#include "analysis/stalls/rhythm.h"

#include <numeric>

#include "analysis/model/statistics.h"
#include "analysis/stalls/idle.h"

namespace slicescope {
namespace {

std::vector<Nanos> stepsBetween(std::span<const Nanos> times) {
    std::vector<Nanos> steps;
    for (std::size_t index = 1; index < times.size(); ++index) {
        steps.push_back(times[index] - times[index - 1]);
    }
    return steps;
}

std::vector<Nanos> startsOf(std::span<const Frame> frames) {
    std::vector<Nanos> starts(frames.size());
    std::ranges::transform(frames, starts.begin(), &Frame::start);
    return starts;
}

/// The mean of the steps that are near the usual one; 0 unless three in four are.
Nanos beatOf(std::span<const Nanos> times) {
    std::vector<Nanos> steps = stepsBetween(times);
    if (steps.size() < 2) {
        return 0;
    }
    const Nanos usual = quantile(steps, 0.5);
    const std::size_t irregular =
        std::erase_if(steps, [&](Nanos step) { return std::abs(step - usual) > usual / 4; });
    return 3 * irregular > steps.size() ? 0 : std::reduce(steps.begin(), steps.end()) / std::ssize(steps);
}

/// Rates that a free-running loop is unlikely to hit, as their periods are no round numbers.
bool isCameraRate(Nanos beat) {
    return std::ranges::any_of(std::array{15.0, 24.0, 30.0, 60.0, 120.0}, [&](double perSecond) {
        return std::abs(static_cast<double>(beat) * perSecond / 1e9 - 1) <= 0.011;
    });
}

/// A free loop adds its launches and wake-ups to whatever it sleeps, so only a timer hits whole milliseconds.
bool isTimersPeriod(Nanos beat) {
    constexpr Nanos kMillisecond = 1'000'000;
    const Nanos over = beat % kMillisecond;
    return std::min(over, kMillisecond - over) <= beat / 10'000;
}

/// A loop that a clock wakes makes up for each late start, so its times stay near a straight line. Those of
/// a free-running loop wander off it.
bool keepsTime(std::span<const Nanos> times, Nanos beat) {
    constexpr std::size_t kLeastTicks = 25;
    // Less jitter than this can come from a pattern in the loop's own work.
    constexpr double kLeastJitter = 10'000;
    // Against the variance of the steps, that about the line is a half for a clock, and grows by a fifteenth
    // with each step for a free loop.
    constexpr double kMostWander = 0.85;
    const auto count = static_cast<double>(times.size());
    const auto offsetAt = [&](std::size_t index) {
        return static_cast<double>(times[index] - times[0] - static_cast<Nanos>(index) * beat);
    };
    double sum = 0;
    double squares = 0;
    double trend = 0;
    double stepSquares = 0;
    for (std::size_t index = 1; index < times.size(); ++index) {
        sum += offsetAt(index);
        squares += std::pow(offsetAt(index), 2);
        trend += offsetAt(index) * (static_cast<double>(index) - (count - 1) / 2);
        stepSquares += std::pow(offsetAt(index) - offsetAt(index - 1), 2);
    }
    const double wander = squares - sum * sum / count - trend * trend * 12 / (count * (count * count - 1));
    return times.size() >= kLeastTicks && stepSquares >= count * kLeastJitter * kLeastJitter &&
           wander <= kMostWander * stepSquares;
}

/// The longest pause that ends in each frame's period; none unless that is typically most of the pausing.
std::vector<Span> mainPauses(std::span<const Span> pauses, std::span<const Frame> frames) {
    std::vector<Span> longest;
    std::size_t dominant = 0;
    for (std::size_t index = 1; index < frames.size(); ++index) {
        const Nanos until = index + 1 < frames.size() ? frames[index + 1].start : frames[index].end;
        Span best;
        Nanos total = 0;
        for (; !pauses.empty() && pauses.front().end < until; pauses = pauses.subspan(1)) {
            if (pauses.front().end >= frames[index].start) {
                total += pauses.front().length();
                best = std::ranges::max(best, pauses.front(), {}, &Span::length);
            }
        }
        if (!best.empty()) {
            longest.push_back(best);
            dominant += 3 * best.length() > 2 * total ? 1 : 0;
        }
    }
    return 2 * dominant > frames.size() ? longest : std::vector<Span>();
}

/// Of the pauses in which a frame begins, the parts that lie after the NVTX range of the frame before.
void addPausesBetweenRanges(std::span<const Span> pauses, std::span<const Range> ranges,
                            std::span<const Frame> frames, std::vector<Span>& rests) {
    for (std::size_t index = 1; index < frames.size(); ++index) {
        const Nanos start = frames[index].start;
        const auto pause = touching(pauses, {start - 1, start});
        const auto before = startingIn(ranges, {frames[index - 1].start, frames[index - 1].start + 1});
        if (!pause.empty() && !before.empty()) {
            const Span rest = pause.front().clippedTo({before.front().end, start});
            // The step into the first launch is part of waking up.
            const bool reachesTheEnd = pause.front().end - start < kLongestLaunchGap;
            if (rest.length() > kStartLatency) {
                rests.push_back({rest.start, reachesTheEnd ? pause.front().end : rest.end});
            }
        }
    }
}

/// The first frames load modules, tune and fill caches.
std::span<const Frame> afterWarmUp(std::span<const Frame> frames) {
    const std::vector<Nanos> periods = stepsBetween(startsOf(frames));
    const Nanos usual = periods.empty() ? 0 : median(periods);
    std::size_t first = 0;
    while (first < frames.size() / 3 && periods[first] > 2 * usual) {
        ++first;
    }
    return frames.subspan(first);
}

}  // namespace

Rhythm findRhythm(const Trace& trace, TenantId tenant, std::span<const FrameSeries> frames) {
    const Tenant& own = trace.tenant(tenant);
    Rhythm rhythm;
    std::vector<const FrameSeries*> series;
    for (const FrameSeries& one : frames) {
        if (one.tenant == tenant && !one.frames.empty()) {
            const Span span{afterWarmUp(one.frames).front().start,
                            std::ranges::max(one.frames, {}, &Frame::end).end};
            rhythm.steadyAfterWarmUp = series.empty() ? span : rhythm.steadyAfterWarmUp.hullWith(span);
            series.push_back(&one);
        }
    }
    if (series.empty()) {
        if (!own.kernels().empty()) {
            rhythm.steadyAfterWarmUp = hullOfSorted(own.kernels());
        }
        return rhythm;
    }
    std::vector<Span> pauses;
    stalls::forEachStretchWithoutKernels(
        own, rhythm.steadyAfterWarmUp,
        [&](Span idle, WorkId) {
            if (idle.length() >= kLongestLaunchGap) {
                pauses.push_back(idle);
            }
        },
        [](Span, WorkId) {});

    std::vector<Span> rests;
    for (const FrameSeries* one : series) {
        const auto steady = startingIn(std::span(one->frames), rhythm.steadyAfterWarmUp);
        const Nanos beat = beatOf(startsOf(steady));
        if (beat > 0 && one->origin == FrameSeries::Origin::Nvtx) {
            addPausesBetweenRanges(pauses, trace.host(own.process()).ranges(), steady, rests);
        }
        const std::vector<Span> waits = beat > 0 ? mainPauses(pauses, steady) : std::vector<Span>();
        std::vector<Nanos> wakes(waits.size());
        std::ranges::transform(waits, wakes.begin(), &Span::end);
        const Nanos wakeBeat = beatOf(wakes);
        // A quicker loop can fall into step with the ticks of the system's timer.
        constexpr Nanos kQuickestClock = 8'000'000;
        const bool isClocked =
            wakeBeat >= kQuickestClock &&
            (isCameraRate(wakeBeat) || isTimersPeriod(wakeBeat) || keepsTime(wakes, wakeBeat));
        if (isClocked) {
            rests.insert(rests.end(), waits.begin(), waits.end());
            // An NVTX range may begin with the wait.
            const auto first =
                touching(std::span<const Span>(pauses), {steady.front().start, steady.front().start + 1});
            rests.insert(rests.end(), first.begin(), first.end());
        }
        if (one == series.front()) {
            rhythm.beat = beat;
            rhythm.isClocked = isClocked;
        }
    }
    rhythm.rests = SpanSet::of(std::move(rests));
    return rhythm;
}

}  // namespace slicescope
