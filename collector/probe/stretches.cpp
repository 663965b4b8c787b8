#include "collector/probe/stretches.h"

#include <algorithm>

namespace slicescope::probe {
namespace {

/// There must be a value.
Nanos lowerQuartile(std::vector<Nanos> values) {
    const auto position = values.begin() + std::ssize(values) / 4;
    std::ranges::nth_element(values, position);
    return *position;
}

/// A third process turns one switch into two, with its stay between them. Where others run in every
/// gap no lone switch is seen, so a gap also counts if it is longer than a stay or than any switch.
Nanos longestSwitch(const std::vector<Nanos>& gaps, const std::vector<Nanos>& lengths) {
    constexpr Nanos kLongerThanAnySwitch = 1'000'000;
    return std::min({2 * lowerQuartile(gaps) + kLongestStep, lowerQuartile(lengths), kLongerThanAnySwitch});
}

}  // namespace

std::vector<Stretch> stretchesOf(const KernelLog& log) {
    const auto count = std::min(log.watch.jumpCount, std::ssize(log.jumps));
    std::vector<Jump> jumps(log.jumps.begin(), log.jumps.begin() + count);
    // A block can be switched out between seeing a jump and taking a place in the log.
    std::ranges::sort(jumps, {}, &Jump::to);
    if (count == log.watch.jumpCount) {
        jumps.push_back({log.watch.lastSeen, kNever});
    }
    std::vector<Stretch> stretches;
    for (std::size_t index = 1; index < jumps.size(); ++index) {
        if (const Stretch stretch{jumps[index - 1].to, jumps[index].from}; stretch.length() > 0) {
            stretches.push_back(stretch);
        }
    }
    return stretches;
}

Contest contestOf(std::span<const Stretch> one, std::span<const Stretch> other) {
    if (one.empty() || other.empty()) {
        return {};
    }
    const Stretch both{std::max(one.front().start, other.front().start),
                       std::min(one.back().end, other.back().end)};
    std::vector<Stretch> merged(one.size() + other.size());
    std::ranges::merge(one, other, merged.begin(), {}, &Stretch::start, &Stretch::start);

    std::vector<Nanos> gaps;
    std::vector<Nanos> lengths;
    Nanos overlap = 0;
    Nanos busy = 0;
    Nanos busyUntil = both.start;
    for (const Stretch& whole : merged) {
        const Stretch part{std::max(whole.start, both.start), std::min(whole.end, both.end)};
        if (part.length() <= 0) {
            continue;
        }
        if (!lengths.empty() && part.start >= busyUntil) {
            gaps.push_back(part.start - busyUntil);
        }
        lengths.push_back(part.length());
        overlap += std::clamp<Nanos>(busyUntil - part.start, 0, part.length());
        busy += std::clamp<Nanos>(part.end - busyUntil, 0, part.length());
        busyUntil = std::max(busyUntil, part.end);
    }

    Contest contest{.length = std::max<Nanos>(both.length(), 0), .concurrent = 2 * overlap > busy};
    // Processes that run at the same time never switch between themselves.
    const Nanos limit = gaps.empty() || contest.concurrent ? 0 : longestSwitch(gaps, lengths);
    for (const Nanos gap : gaps) {
        contest.foreignTurns += gap > limit ? 1 : 0;
        contest.foreignTime += gap > limit ? gap : 0;
    }
    return contest;
}

std::optional<Nanos> clockStepOf(std::span<const Observation> observations) {
    Nanos step = kNever;
    for (const Observation& observation : observations) {
        step = std::min(step, observation.log.watch.shortestStep);
    }
    return step == kNever ? std::nullopt : std::optional(step);
}

std::int64_t smCountOf(const KernelLog& log) { return std::ranges::count(log.ranOnSm, 1); }

std::string smIdsOf(const KernelLog& log) {
    const auto& ran = log.ranOnSm;
    std::string text;
    const auto* first = std::ranges::find(ran, 1);
    while (first != ran.end()) {
        const auto* const beyond = std::find(first, ran.end(), 0);
        text += (text.empty() ? "" : ",") + std::to_string(first - ran.begin());
        text += beyond - first > 1 ? "-" + std::to_string(beyond - ran.begin() - 1) : "";
        first = std::find(beyond, ran.end(), 1);
    }
    return text;
}

}  // namespace slicescope::probe
