#include "analysis/features/chip/energy.h"
#include "analysis/features/chip/readings.h"
#include "analysis/features/compare/run_summary.h"
#include "analysis/model/names.h"

namespace slicescope::compare {
namespace {

using Reading = std::function<std::optional<double>(Span)>;

/// Takes its blocks along the samples, since a range with few of them looks steadier than it is.
std::optional<Figure> figureOf(Metric metric, const Readings& all, Span range, const Reading& read) {
    const std::optional<double> whole = read(range);
    if (!whole) {
        return std::nullopt;
    }
    const auto samples = all.within(range);
    Figure figure{.metric = metric, .count = std::ssize(samples)};
    if (samples.size() > 1) {
        figure.estimate = estimateInBlocks(samples.size() - 1, [&](std::size_t first, std::size_t count) {
            return read({samples[first].time, samples[first + count].time}).value_or(*whole);
        });
    }
    figure.estimate.value = *whole;
    return figure;
}

/// By name. The CPU's cores count as one.
std::map<std::string, std::vector<CounterId>> countersOf(const Trace& trace, Quantity quantity) {
    std::map<std::string, std::vector<CounterId>> byName;
    for (CounterId id = 0; id < trace.catalog().counters().size(); ++id) {
        const Counter& counter = trace.catalog().counters()[id];
        if (counter.quantity == quantity && !trace.samples(id).empty()) {
            byName[quantity == Quantity::CpuClock ? "" : printable(counter.name)].push_back(id);
        }
    }
    return byName;
}

void addCounters(const Trace& trace, Metric metric, Span range, std::vector<Figure>& figures) {
    for (const auto& named : countersOf(trace, traitsOf(metric).quantity)) {
        const auto read = [&](Span part) {
            std::vector<double> means;
            for (const CounterId id : named.second) {
                if (const std::optional<double> mean = meanOf(trace, id, part)) {
                    means.push_back(*mean);
                }
            }
            return means.empty() ? std::nullopt : std::optional(estimateMean(means).value);
        };
        if (auto figure = figureOf(metric, trace.samples(named.second.front()), range, read)) {
            figure->item = metric == Metric::Power && named.first.empty() ? "rail" : named.first;
            // Only the total counts in a gate.
            figure->share = metric == Metric::Power ? 0 : 1;
            figures.push_back(*figure);
        }
    }
}

Readings powerSamples(const Trace& trace, Span range) {
    const std::vector<CounterId> rails = railsOfTotal(trace, range);
    return rails.empty() ? Readings() : trace.samples(rails.front());
}

std::optional<double> microwattsIn(const Trace& trace, Span range) {
    const std::optional<Energy> energy = totalEnergy(trace, range);
    return energy ? std::optional(1e6 * energy->watts()) : std::nullopt;
}

}  // namespace

std::vector<Figure> chipFigures(const Trace& trace, Span range) {
    using enum Metric;
    std::vector<Figure> figures;
    for (const Metric metric : {GpuLoad, EmcLoad, GpuClock, EmcClock, DlaClock, CpuClock}) {
        addCounters(trace, metric, range, figures);
    }
    const auto read = [&](Span part) { return microwattsIn(trace, part); };
    if (const auto power = figureOf(Power, powerSamples(trace, range), range, read)) {
        figures.push_back(*power);
        if (power->count >= 2) {
            // It grows with the run's length, which one run shows only once, so it has no noise of its own.
            figures.push_back({Metric::Energy, "", {1e6 * totalEnergy(trace, range)->joules}, power->count});
        }
    }
    addCounters(trace, Power, range, figures);
    return figures;
}

std::optional<Estimate> energyPerFrame(const Trace& trace, std::span<const Span> frames) {
    if (frames.size() < 2) {
        return std::nullopt;
    }
    const Span range{frames.front().start, frames.back().start};
    const std::optional<slicescope::Energy> whole = sampledEnergy(trace, range);
    if (!whole) {
        return std::nullopt;
    }
    Estimate estimate = estimateInBlocks(frames.size() - 1, [&](std::size_t first, std::size_t count) {
        const Span part{frames[first].start, frames[first + count].start};
        const slicescope::Energy own = totalEnergy(trace, part).value_or(slicescope::Energy());
        const double seconds = static_cast<double>(part.length() - own.paused) / 1e9;
        return microwattsIn(trace, part).value_or(1e6 * whole->watts()) * seconds /
               static_cast<double>(count);
    });
    // Blocks that share their samples hide the power's noise.
    if (powerSamples(trace, range).within(range).size() < estimate.blocks) {
        estimate.error.reset();
    }
    return estimate;
}

}  // namespace slicescope::compare
