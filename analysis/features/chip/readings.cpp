#include "analysis/features/chip/readings.h"

#include <utility>

#include "analysis/model/statistics.h"

namespace slicescope {
namespace {

/// On each side of a comparison: kernels between the same two samples are no independent evidence.
constexpr std::int64_t kLeastReadings = 5;
constexpr std::int64_t kPercent = 10'000;

enum class State { Unclear, During, Outside };

/// `stateOf` is called for each sample in turn. A state holds between two samples that both have it.
template <class StateOf>
Condition classify(const Readings& samples, CounterId counter, StateOf stateOf) {
    Condition condition{.counter = counter};
    std::int64_t during = 0;
    std::int64_t outside = 0;
    State previous = State::Unclear;
    for (std::size_t index = 0; index < samples.size(); ++index) {
        const State state = stateOf(samples[index]);
        if (state != State::Unclear && state == previous && !breaksAfter(samples, index - 1)) {
            (state == State::During ? condition.during : condition.outside)
                .append({samples[index - 1].time, samples[index].time});
            ++(state == State::During ? during : outside);
        }
        previous = state;
    }
    if (during < kLeastReadings) {
        condition.during = {};
    }
    if (outside < kLeastReadings) {
        condition.outside = {};
    }
    return condition;
}

/// The highest level that was held for long enough to compare with.
std::int64_t plateauOf(const Readings& samples) {
    std::vector<std::int64_t> values(samples.values().begin(), samples.values().end());
    if (std::ssize(values) <= kLeastReadings) {
        return 0;
    }
    std::ranges::nth_element(values, values.begin() + kLeastReadings, std::greater());
    return values[kLeastReadings];
}

CounterId bestSampled(const Trace& trace, Quantity quantity, GpuId gpu, Span range) {
    const std::vector<CounterId> ids = countersFor(trace, quantity, gpu);
    const auto count = [&](CounterId id) { return trace.samples(id).within(range).size(); };
    return ids.empty() ? kNone : std::ranges::max(ids, {}, count);
}

SpanSet complementOf(const SpanSet& set, Span range) {
    SpanSet holes;
    set.forEachHole(range, [&](Span hole) { holes.append(hole); });
    return holes;
}

Condition loadedDla(const Trace& trace, Span range) {
    std::vector<Span> busy;
    std::vector<Span> notIdle;
    for (CounterId id = 0; id < trace.catalog().counters().size(); ++id) {
        const auto samples = trace.samples(id).within(range);
        if (trace.catalog().counters()[id].quantity != Quantity::DlaLoad || samples.empty()) {
            continue;
        }
        const Condition core = classify(samples, id, [](const Sample& sample) {
            return sample.value >= 30 * kPercent  ? State::During
                   : sample.value <= 5 * kPercent ? State::Outside
                                                  : State::Unclear;
        });
        std::ranges::copy(core.during.spans(), std::back_inserter(busy));
        core.outside.forEachHole(range, [&](Span hole) { notIdle.push_back(hole); });
    }
    return {SpanSet::of(std::move(busy)), complementOf(SpanSet::of(std::move(notIdle)), range)};
}

/// The EMC's load is a share of its present clock. This makes it one of the highest clock seen.
std::vector<std::int64_t> loadAtTopClock(const Readings& loads, const Readings& clocks) {
    std::vector<std::int64_t> levelled(loads.values().begin(), loads.values().end());
    if (clocks.empty()) {
        return levelled;
    }
    const std::int64_t top = std::ranges::max(clocks.values());
    for (std::size_t index = 0; index < levelled.size(); ++index) {
        const std::size_t clock =
            std::min<std::size_t>(clocks.firstFrom(loads.times()[index]), clocks.size() - 1);
        levelled[index] = scaled(levelled[index], fractionOf(clocks.values()[clock], top));
    }
    return levelled;
}

}  // namespace

bool breaksAfter(const Readings& samples, std::size_t index) {
    constexpr Nanos kShortestBreak = 5'000'000'000;
    constexpr Nanos kMissedSamples = 10;
    const auto gapAfter = [&](std::size_t at) { return samples[at + 1].time - samples[at].time; };
    const Nanos gap = gapAfter(index);
    return gap >= kShortestBreak &&
           ((index > 0 && gap / kMissedSamples > gapAfter(index - 1)) ||
            (index + 2 < samples.size() && gap / kMissedSamples > gapAfter(index + 1)));
}

Integral integrate(const Readings& samples, Span range) {
    Integral sum;
    const std::size_t next = samples.firstFrom(range.start + 1);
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
    const auto lone = trace.samples(counter).within(range);
    return lone.empty() ? std::nullopt : std::optional(static_cast<double>(lone.front().value));
}

std::int64_t countInstants(const Trace& trace, Span range) {
    std::vector<Nanos> instants;
    for (CounterId counter = 0; counter < trace.catalog().counters().size(); ++counter) {
        const auto earlier = std::ssize(instants);
        for (const Sample& sample : trace.samples(counter).within(range)) {
            instants.push_back(sample.time);
        }
        std::inplace_merge(instants.begin(), instants.begin() + earlier, instants.end());
        instants.erase(std::unique(instants.begin(), instants.end()), instants.end());
    }
    return std::ssize(instants);
}

std::vector<CounterId> countersFor(const Trace& trace, Quantity quantity, GpuId gpu) {
    const Catalog& catalog = trace.catalog();
    std::vector<CounterId> ids;
    for (CounterId id = 0; id < catalog.counters().size(); ++id) {
        const Counter& counter = catalog.counters()[id];
        const bool concerns =
            counter.gpu != kNone ? counter.gpu == gpu : catalog.gpus()[gpu].integrated != false;
        if (counter.quantity == quantity && concerns) {
            ids.push_back(id);
        }
    }
    return ids;
}

Condition lowClock(const Trace& trace, const Sharing& sharing, GpuProcessId gpuProcess, Span range) {
    const CounterId counter = bestSampled(trace, Quantity::GpuClock, trace.gpuOf(gpuProcess), range);
    if (counter == kNone) {
        return {};
    }
    const auto samples = trace.samples(counter).within(range);
    const std::int64_t full = plateauOf(samples);
    const SpanSet& demand = sharing.of(gpuProcess).demand;
    bool isWarm = false;
    Nanos previous = range.start;
    return classify(samples, counter, [&](const Sample& sample) {
        const bool worked = demand.coverage({std::exchange(previous, sample.time), sample.time}) > 0;
        if (sample.value >= scaled(full, 0.98)) {
            isWarm = true;
            return State::Outside;
        }
        // A clock of 0 is that of a GPU that is switched off.
        isWarm = isWarm && worked;
        return isWarm && sample.value > 0 && sample.value <= scaled(full, 0.93) ? State::During
                                                                                : State::Unclear;
    });
}

Condition busyDla(const Trace& trace, Span range) {
    Condition condition;
    std::int64_t jobs = 0;
    for (const Job& job : startingBefore(trace.jobs(), range.end)) {
        if (job.kind == Job::Kind::Dla && job.end > range.start) {
            condition.during.append(spanOf(job));
            ++jobs;
        }
    }
    if (jobs < kLeastReadings) {
        return loadedDla(trace, range);
    }
    condition.outside = complementOf(condition.during, range);
    return condition;
}

Condition highEmcLoad(const Trace& trace, GpuId gpu, Span range) {
    const CounterId counter = bestSampled(trace, Quantity::EmcLoad, gpu, range);
    if (counter == kNone) {
        return {};
    }
    const CounterId clock = bestSampled(trace, Quantity::EmcClock, gpu, range);
    const Readings read = trace.samples(counter).within(range);
    const std::vector<std::int64_t> levelled =
        loadAtTopClock(read, clock == kNone ? Readings() : trace.samples(clock));
    const Readings loads({read.times().data(), levelled.data(), counter}, levelled.size());
    const std::int64_t high = std::max(50 * kPercent, plateauOf(loads) - 10 * kPercent);
    return classify(loads, counter, [&](const Sample& sample) {
        return sample.value >= high                   ? State::During
               : sample.value <= high - 10 * kPercent ? State::Outside
                                                      : State::Unclear;
    });
}

std::optional<double> meanOver(const Trace& trace, CounterId counter, const SpanSet& times) {
    Integral sum;
    for (const Span span : times.spans()) {
        const Integral part = integrate(trace.samples(counter), span);
        sum = {sum.area + part.area, sum.covered + part.covered};
    }
    return sum.covered == 0 ? std::nullopt : std::optional(sum.area / static_cast<double>(sum.covered));
}

}  // namespace slicescope
