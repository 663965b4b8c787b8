#include "analysis/features/chip/readings.h"

namespace slicescope {

bool breaksAfter(std::span<const Sample> samples, std::size_t index) {
    constexpr Nanos kShortestBreak = 5'000'000'000;
    constexpr Nanos kMissedSamples = 10;
    const auto gapAfter = [&](std::size_t at) { return samples[at + 1].time - samples[at].time; };
    const Nanos gap = gapAfter(index);
    return gap >= kShortestBreak &&
           ((index > 0 && gap / kMissedSamples > gapAfter(index - 1)) ||
            (index + 2 < samples.size() && gap / kMissedSamples > gapAfter(index + 1)));
}

std::span<const Sample> samplesIn(std::span<const Sample> samples, Span range) {
    const auto first = std::ranges::lower_bound(samples, range.start, {}, &Sample::time);
    return {first, std::ranges::lower_bound(first, samples.end(), range.end, {}, &Sample::time)};
}

Integral integrate(std::span<const Sample> samples, Span range) {
    Integral sum;
    const std::size_t next =
        std::ranges::upper_bound(samples, range.start, {}, &Sample::time) - samples.begin();
    for (std::size_t at = std::max<std::size_t>(next, 1); at < samples.size(); ++at) {
        const Sample& from = samples[at - 1];
        const Sample& to = samples[at];
        if (from.time >= range.end) {
            break;
        }
        const Span part = Span{from.time, to.time}.clippedTo(range);
        if (part.empty() || breaksAfter(samples, at - 1)) {
            continue;
        }
        const auto length = static_cast<double>(part.length());
        const double middle = (static_cast<double>(part.start - from.time) + length / 2) /
                              static_cast<double>(to.time - from.time);
        sum.area += length *
                    (static_cast<double>(from.value) * (1 - middle) + static_cast<double>(to.value) * middle);
        sum.covered += part.length();
    }
    return sum;
}

std::optional<double> meanOf(const Trace& trace, CounterId counter, Span range) {
    if (const Integral sum = integrate(trace.samples(counter), range); sum.covered > 0) {
        return sum.area / static_cast<double>(sum.covered);
    }
    const auto lone = samplesIn(trace.samples(counter), range);
    return lone.empty() ? std::nullopt : std::optional(static_cast<double>(lone.front().value));
}

std::int64_t countInstants(const Trace& trace, Span range) {
    std::vector<Nanos> instants;
    for (CounterId counter = 0; counter < trace.catalog().counters().size(); ++counter) {
        const auto earlier = std::ssize(instants);
        for (const Sample& sample : samplesIn(trace.samples(counter), range)) {
            instants.push_back(sample.time);
        }
        std::inplace_merge(instants.begin(), instants.begin() + earlier, instants.end());
        instants.erase(std::unique(instants.begin(), instants.end()), instants.end());
    }
    return std::ssize(instants);
}

}  // namespace slicescope
