#include "analysis/chip/energy.h"

#include "analysis/chip/readings.h"

namespace slicescope {
namespace {

struct Rail {
    CounterId id = 0;
    Energy energy;
};

std::vector<Rail> railsOf(const Trace& trace, Quantity quantity, Span range) {
    const std::vector<Counter>& counters = trace.catalog().counters();
    std::vector<Rail> rails;
    for (CounterId id = 0; id < counters.size(); ++id) {
        const auto energy = counters[id].quantity == quantity ? energyOf(trace, id, range) : std::nullopt;
        if (!energy) {
            continue;
        }
        const auto twin = std::ranges::find_if(
            rails, [&](const Rail& rail) { return counters[rail.id].name == counters[id].name; });
        if (twin == rails.end()) {
            rails.push_back({id, *energy});
        } else if (energy->covered > twin->energy.covered) {
            *twin = {id, *energy};
        }
    }
    return rails;
}

std::vector<Rail> summedRails(const Trace& trace, Span range) {
    std::vector<Rail> rails = railsOf(trace, Quantity::TotalPower, range);
    if (!rails.empty()) {
        return rails;
    }
    rails = railsOf(trace, Quantity::Power, range);
    const auto nameOf = [&](const Rail& rail) { return trace.catalog().counters()[rail.id].name; };
    // On an AGX Orin, the 5 V rail feeds the memory's.
    if (std::ranges::count(rails, "VIN_SYS_5V0", nameOf) > 0) {
        std::erase_if(rails, [&](const Rail& rail) { return nameOf(rail) == "VDDQ_VDD2_1V8AO"; });
    }
    return rails;
}

/// The stretches of the range in which power was sampled. Files that follow each other have their own.
std::vector<Span> sampledStretches(const Trace& trace, Span range) {
    std::vector<Span> spans;
    for (CounterId id = 0; id < trace.catalog().counters().size(); ++id) {
        const Quantity quantity = trace.catalog().counters()[id].quantity;
        const auto samples = trace.samples(id);
        if ((quantity == Quantity::Power || quantity == Quantity::TotalPower) && !samples.empty()) {
            spans.push_back({samples.front().time, samples.back().time});
        }
    }
    std::ranges::sort(spans, {}, &Span::start);
    std::vector<Span> stretches;
    forEachBusySpan<Span>(spans, range, [&](Span stretch) { stretches.push_back(stretch); });
    return stretches;
}

std::optional<Energy> sumOf(const std::vector<Rail>& rails) {
    if (rails.empty()) {
        return Energy{};
    }
    const auto [least, most] =
        std::ranges::minmax(rails, {}, [](const Rail& rail) { return rail.energy.covered; });
    // A rail may lack a sample at either end.
    if (least.energy.covered < most.energy.covered - most.energy.covered / 10) {
        return std::nullopt;
    }
    Energy sum{0, least.energy.covered};
    for (const Rail& rail : rails) {
        sum.joules += rail.energy.watts() * static_cast<double>(sum.covered) / 1e9;
    }
    return sum;
}

}  // namespace

std::optional<Energy> energyOf(const Trace& trace, CounterId rail, Span range) {
    constexpr double kMicrowattNanosPerJoule = 1e15;
    const Integral sum = integrate(trace.samples(rail), range);
    return sum.covered == 0 ? std::nullopt
                            : std::optional(Energy{sum.area / kMicrowattNanosPerJoule, sum.covered});
}

std::vector<CounterId> railsOfTotal(const Trace& trace, Span range) {
    std::vector<CounterId> ids;
    for (const Span stretch : sampledStretches(trace, range)) {
        std::ranges::transform(summedRails(trace, stretch), std::back_inserter(ids), &Rail::id);
    }
    return ids;
}

std::optional<Energy> totalEnergy(const Trace& trace, Span range) {
    Energy total;
    for (const Span stretch : sampledStretches(trace, range)) {
        const std::optional<Energy> part = sumOf(summedRails(trace, stretch));
        if (!part) {
            return std::nullopt;
        }
        total = {total.joules + part->joules, total.covered + part->covered};
    }
    return total.covered == 0 ? std::nullopt : std::optional(total);
}

std::optional<Energy> sampledEnergy(const Trace& trace, Span range) {
    const std::optional<Energy> total = totalEnergy(trace, range);
    const auto sampledTwice = [&](CounterId rail) {
        return samplesIn(trace.samples(rail), range).size() >= 2;
    };
    const bool isSampled = total && total->covered >= range.length() / 2 &&
                           std::ranges::all_of(railsOfTotal(trace, range), sampledTwice);
    return isSampled ? total : std::nullopt;
}

}  // namespace slicescope
