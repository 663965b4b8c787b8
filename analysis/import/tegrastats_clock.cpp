#include "analysis/import/tegrastats_clock.h"

#include <algorithm>

#include "collector/events/error.h"

namespace slicescope::tegrastats {
namespace {

constexpr Nanos kLatest = Nanos{1} << 62;

/// Makes the stamps positive and never falling. Returns how often it had to move them on.
std::int64_t undoStepsBack(std::vector<std::int64_t>& seconds) {
    std::int64_t steps = 0;
    std::int64_t correction = 0;
    std::int64_t previous = 1;
    for (std::int64_t& second : seconds) {
        if (second + correction < previous) {
            ++steps;
            correction = previous + 1 - second;
        }
        second += correction;
        previous = second;
    }
    return steps;
}

}  // namespace

std::vector<Nanos> timesFromStamps(std::vector<std::int64_t> seconds, const std::filesystem::path& log,
                                   Catalog& catalog) {
    const std::int64_t steps = undoStepsBack(seconds);
    if (seconds.back() >= kLatest / kSecond) {
        throw Error(log.string() + " has timestamps that jump back and forth by decades. Split it there.");
    }
    catalog.setFact(kNone, "clock", steps == 0 ? "local_wall" : "none");
    if (steps > 0) {
        catalog.addProblem(
            {"clock_stepped", steps,
             "The timestamps of " + log.string() +
                 " step backwards. Its lines were kept in their order, so later times are off."});
    }
    const auto linesAt = [&](std::int64_t second) {
        return std::ranges::equal_range(seconds, second).size();
    };
    std::vector<Nanos> times;
    while (times.size() < seconds.size()) {
        const std::int64_t second = seconds[times.size()];
        const std::size_t lines = linesAt(second);
        const std::size_t before = linesAt(second - 1);
        const std::size_t after = linesAt(second + 1);
        // A log begins and ends within a second, at the pace of the second beside it.
        const std::size_t slots = before > 0 && after > 0 ? lines : std::max({lines, before, after});
        const std::size_t first = before == 0 ? slots - lines : 0;
        for (std::size_t slot = first; slot < first + lines; ++slot) {
            times.push_back(second * kSecond +
                            kSecond * static_cast<Nanos>(2 * slot + 1) / static_cast<Nanos>(2 * slots));
        }
    }
    return times;
}

std::vector<Nanos> timesFromInterval(std::int64_t lines, std::optional<Nanos> interval,
                                     const std::filesystem::path& log, Catalog& catalog) {
    const Nanos period = interval.value_or(kSecond);
    if (period <= 0 || period > kLatest / 4 / lines) {
        throw Error("--interval makes " + log.string() +
                    " last for decades. Give the one that tegrastats had.");
    }
    catalog.setFact(kNone, "clock", "none");
    if (!interval) {
        catalog.addProblem(
            {"assumed_interval", 1,
             log.string() + " has no timestamps, so its lines are assumed to be 1 s apart, as tegrastats "
                            "writes them by default. Times and joules depend on that; --interval sets it."});
    }
    std::vector<Nanos> times;
    times.reserve(lines);
    for (std::int64_t line = 0; line < lines; ++line) {
        times.push_back(kSecond + line * period);
    }
    return times;
}

}  // namespace slicescope::tegrastats
