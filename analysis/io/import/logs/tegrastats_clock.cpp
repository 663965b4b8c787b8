#include "analysis/io/import/logs/tegrastats_clock.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "collector/base/error.h"

namespace slicescope::tegrastats {
namespace {

using Clock = Timestamp::Clock;
constexpr Nanos kLatest = Nanos{1} << 62;
constexpr Nanos kDay = 86'400 * kSecond;

/// The stamps of one clock, in the order of the log.
struct Stamped {
    /// The line that each is on, or above.
    std::vector<std::size_t> lines;
    std::vector<Nanos> times;
    Clock clock = Clock::Local;
    bool hasFractions = false;
};

/// Takes those of the commonest clock, since a damaged stamp can pass for one of another.
template <class StampOf>
Stamped gather(std::size_t lines, StampOf stampOf) {
    std::array<std::size_t, 4> counts{};
    for (std::size_t line = 0; line < lines; ++line) {
        if (const std::optional<Timestamp> stamp = stampOf(line)) {
            ++counts.at(static_cast<std::size_t>(stamp->clock));
        }
    }
    Stamped stamped{.clock = static_cast<Clock>(std::ranges::max_element(counts) - counts.begin())};
    for (std::size_t line = 0; line < lines; ++line) {
        if (const std::optional<Timestamp> stamp = stampOf(line); stamp && stamp->clock == stamped.clock) {
            stamped.lines.push_back(line);
            stamped.times.push_back(stamp->time);
            stamped.hasFractions = stamped.hasFractions || stamp->hasFraction;
        }
    }
    return stamped;
}

/// A script stamps a line when it reads it, which through a pipe's buffer can be long after it was written.
bool keepPace(std::span<const LineTime> lines, const Stamped& added) {
    Nanos least = kLatest;
    Nanos most = -kLatest;
    for (std::size_t index = 0; index < added.lines.size(); ++index) {
        if (const auto& own = lines[added.lines[index]].stamps.own) {
            least = std::min(least, added.times[index] - own->time);
            most = std::max(most, added.times[index] - own->time);
        }
    }
    return most <= least + 2 * kSecond;
}

class Timer {
public:
    Timer(std::optional<Nanos> interval, const std::filesystem::path& log, Catalog& catalog)
        : interval_(interval), log_(log.string()), catalog_(catalog) {}

    Timing byStamps(Stamped stamped) {
        settle(stamped);
        return {std::move(stamped.lines), stamped.hasFractions ? madeDistinct(std::move(stamped.times))
                                                               : spreadOverSeconds(stamped.times)};
    }

    /// A stamp is the time of the line below it, and the lines up to the next stamp share the time between.
    Timing byStampLines(Stamped stamped, std::size_t lines) {
        settle(stamped);
        dropRepeats(stamped);
        const Nanos usual = interval_ ? checkedInterval(lines) : usualPace(stamped);
        std::vector<Nanos> times(lines);
        for (std::size_t line = 0; line < stamped.lines.front(); ++line) {
            times[line] = stamped.times.front() - usual * static_cast<Nanos>(stamped.lines.front() - line);
        }
        for (std::size_t index = 0; index < stamped.lines.size(); ++index) {
            const bool isLast = index + 1 == stamped.lines.size();
            const Nanos own = isLast ? usual : paceAt(stamped, index);
            // A much slower pace is a pause between two runs of tegrastats.
            const Nanos pace = own / 2 > usual ? usual : own;
            const std::size_t first = stamped.lines[index];
            for (std::size_t line = first; line < (isLast ? lines : stamped.lines[index + 1]); ++line) {
                times[line] = stamped.times[index] + pace * static_cast<Nanos>(line - first);
            }
        }
        if (!interval_ && usual > kSecond && stamped.lines.size() < lines / 2) {
            catalog_.addProblem(
                {"interpolated_times", 1,
                 "The lines of " + log_ +
                     " were spread evenly between its few timestamps, and so lie over 1 s apart. "
                     "If tegrastats was stopped in between, give its --interval."});
        }
        return {everyLine(lines), madeDistinct(std::move(times)), true};
    }

    Timing byInterval(std::size_t lines) {
        const Nanos period = checkedInterval(lines);
        catalog_.setFact(facts::kClock, TraceClock::None);
        if (!interval_) {
            catalog_.addProblem(
                {"assumed_interval", 1,
                 log_ + " has no timestamps, so its lines are assumed to be 1 s apart, as tegrastats "
                        "writes them by default. Times and joules depend on that; --interval sets it."});
        }
        Timing timing{everyLine(lines)};
        for (const std::size_t line : timing.lines) {
            timing.times.push_back(kSecond + static_cast<Nanos>(line) * period);
        }
        return timing;
    }

private:
    static std::vector<std::size_t> everyLine(std::size_t count) {
        std::vector<std::size_t> lines(count);
        std::iota(lines.begin(), lines.end(), 0);
        return lines;
    }

    Nanos checkedInterval(std::size_t lines) const {
        const Nanos period = interval_.value_or(kSecond);
        if (period <= 0 || period > kLatest / 4 / static_cast<Nanos>(lines)) {
            throw Error("--interval makes " + log_ + " last for decades. Give the one that tegrastats had.");
        }
        return period;
    }

    /// Makes the stamps positive and never falling, and names their clock.
    void settle(Stamped& stamped) {
        const bool isDated = stamped.clock == Clock::Utc || stamped.clock == Clock::Local;
        std::int64_t steps = 0;
        Nanos correction = isDated ? 0 : kDay;
        Nanos previous = kSecond;
        Nanos stride = kSecond;
        for (Nanos& time : stamped.times) {
            if (stamped.clock == Clock::TimeOfDay && time + correction < previous - kDay / 2) {
                correction += kDay;
            }
            if (time + correction < previous) {
                ++steps;
                correction = previous + stride - time;
            }
            time += correction;
            if (time >= kLatest - kDay) {
                throw Error(log_ + " has timestamps that jump back and forth by decades. Split it there.");
            }
            stride = stamped.hasFractions ? std::min(time - previous, kSecond) : kSecond;
            previous = time;
        }
        catalog_.setFact(facts::kClock, steps > 0 || !isDated         ? TraceClock::None
                                        : stamped.clock == Clock::Utc ? TraceClock::Wall
                                                                      : TraceClock::LocalWall);
        if (steps > 0) {
            catalog_.addProblem(
                {"clock_stepped", steps,
                 "The timestamps of " + log_ +
                     " step backwards. Its lines were kept in their order, so later times are off."});
        }
    }

    static std::vector<Nanos> madeDistinct(std::vector<Nanos> times) {
        Nanos previous = 0;
        for (Nanos& time : times) {
            time = previous = std::max(time, previous + 1);
        }
        return times;
    }

    static std::vector<Nanos> spreadOverSeconds(const std::vector<Nanos>& seconds) {
        const auto linesAt = [&](Nanos second) { return std::ranges::equal_range(seconds, second).size(); };
        std::vector<Nanos> times;
        while (times.size() < seconds.size()) {
            const Nanos second = seconds[times.size()];
            const std::size_t lines = linesAt(second);
            const std::size_t before = linesAt(second - kSecond);
            const std::size_t after = linesAt(second + kSecond);
            // A log begins and ends within a second, at the pace of the second beside it.
            const std::size_t slots = before > 0 && after > 0 ? lines : std::max({lines, before, after});
            const std::size_t first = before == 0 ? slots - lines : 0;
            for (std::size_t slot = first; slot < first + lines; ++slot) {
                times.push_back(second +
                                kSecond * static_cast<Nanos>(2 * slot + 1) / static_cast<Nanos>(2 * slots));
            }
        }
        return times;
    }

    /// Of stamps within one second, only the first says anything.
    static void dropRepeats(Stamped& stamped) {
        std::size_t kept = 0;
        for (std::size_t index = 0; index < stamped.times.size(); ++index) {
            if (kept == 0 || stamped.times[index] > stamped.times[kept - 1]) {
                stamped.times[kept] = stamped.times[index];
                stamped.lines[kept++] = stamped.lines[index];
            }
        }
        stamped.times.resize(kept);
        stamped.lines.resize(kept);
    }

    static Nanos paceAt(const Stamped& stamped, std::size_t index) {
        return (stamped.times[index + 1] - stamped.times[index]) /
               static_cast<Nanos>(stamped.lines[index + 1] - stamped.lines[index]);
    }

    /// The median, and at most a minute, which keeps the lines beyond the stamps within reason.
    static Nanos usualPace(const Stamped& stamped) {
        std::vector<Nanos> paces;
        for (std::size_t index = 0; index + 1 < stamped.times.size(); ++index) {
            paces.push_back(paceAt(stamped, index));
        }
        std::ranges::sort(paces);
        return std::min(paces.empty() ? kSecond : paces[(paces.size() - 1) / 2], 60 * kSecond);
    }

    std::optional<Nanos> interval_;
    std::string log_;
    Catalog& catalog_;
};

}  // namespace

Timing timeLines(std::span<const LineTime> lines, std::optional<Timestamp> below,
                 std::optional<Nanos> interval, const std::filesystem::path& log, Catalog& catalog) {
    Timer timer(interval, log, catalog);
    const auto isOfMost = [&](const Stamped& stamped) { return 2 * stamped.lines.size() > lines.size(); };
    Stamped own = gather(lines.size(), [&](std::size_t line) { return lines[line].stamps.own; });
    Stamped added = gather(lines.size(), [&](std::size_t line) { return lines[line].stamps.added; });
    const bool saysMore = added.hasFractions || added.clock == Clock::Utc;
    if (isOfMost(added) && (!isOfMost(own) || (saysMore && keepPace(lines, added)))) {
        return timer.byStamps(std::move(added));
    }
    if (isOfMost(own)) {
        return timer.byStamps(std::move(own));
    }
    Stamped between = gather(
        lines.size() + 1, [&](std::size_t line) { return line < lines.size() ? lines[line].above : below; });
    if (between.times.empty() || between.times.front() == between.times.back()) {
        return timer.byInterval(lines.size());
    }
    // With a stamp for each line, the lines of the first second need not fill it.
    if (between.lines.size() >= lines.size()) {
        between.times.resize(lines.size());
        between.lines.resize(lines.size());
        std::iota(between.lines.begin(), between.lines.end(), 0);
        Timing timing = timer.byStamps(std::move(between));
        timing.usesStampLines = true;
        return timing;
    }
    return timer.byStampLines(std::move(between), lines.size());
}

}  // namespace slicescope::tegrastats
