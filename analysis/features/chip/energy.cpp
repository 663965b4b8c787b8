#include "analysis/features/chip/energy.h"

#include "analysis/features/chip/readings.h"
#include "analysis/features/sharing/usage.h"

namespace slicescope {
namespace {

struct Rail {
    CounterId id = 0;
    Energy energy;
};

SpanSet pausedTime(const Trace& trace) {
    std::vector<Span> paused;
    std::vector<Span> recorded;
    bool canPause = false;
    for (ProcessId process = 0; process < trace.catalog().processes().size(); ++process) {
        const SpanSet& off = trace.host(process).paused();
        const SpanSet on = recordedTimeOf(trace, process);
        paused.insert(paused.end(), off.spans().begin(), off.spans().end());
        recorded.insert(recorded.end(), on.spans().begin(), on.spans().end());
        canPause =
            canPause || (!on.empty() && trace.catalog().fact(process, facts::kRecordingSince).has_value());
    }
    if (!trace.jobs().empty()) {
        recorded.push_back(
            {std::max(trace.gpuSpan().end, trace.jobs().front().start), trace.jobs().back().end});
    }
    const SpanSet anyRecorded = SpanSet::of(std::move(recorded));
    if (canPause) {
        paused.push_back({std::max(anyRecorded.spans().back().end, trace.gpuSpan().end), kAllTime.end});
    }
    std::vector<Span> ofAll;
    for (const Span& span : paused) {
        anyRecorded.forEachHole(span, [&](Span part) { ofAll.push_back(part); });
    }
    return SpanSet::of(std::move(ofAll));
}

std::optional<Energy> energyOutside(const SpanSet& paused, const Readings& samples, Span range) {
    constexpr double kMicrowattNanosPerJoule = 1e15;
    Energy energy{.paused = paused.coverage(range)};
    paused.forEachHole(range, [&](Span part) {
        const Integral sum = integrate(samples, part);
        energy.joules += sum.area / kMicrowattNanosPerJoule;
        energy.covered += sum.covered;
    });
    return energy.covered == 0 ? std::nullopt : std::optional(energy);
}

std::vector<Rail> railsOf(const Trace& trace, const SpanSet& paused, Quantity quantity, Span range) {
    const std::vector<Counter>& counters = trace.catalog().counters();
    std::vector<Rail> rails;
    for (CounterId id = 0; id < counters.size(); ++id) {
        const auto energy = counters[id].quantity == quantity
                                ? energyOutside(paused, trace.samples(id), range)
                                : std::nullopt;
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

std::vector<Rail> summedRails(const Trace& trace, const SpanSet& paused, Span range) {
    std::vector<Rail> rails = railsOf(trace, paused, Quantity::TotalPower, range);
    if (!rails.empty()) {
        return rails;
    }
    rails = railsOf(trace, paused, Quantity::Power, range);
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
    return energyOutside(pausedTime(trace), trace.samples(rail), range);
}

std::vector<CounterId> railsOfTotal(const Trace& trace, Span range) {
    const SpanSet paused = pausedTime(trace);
    std::vector<CounterId> ids;
    for (const Span stretch : sampledStretches(trace, range)) {
        std::ranges::transform(summedRails(trace, paused, stretch), std::back_inserter(ids), &Rail::id);
    }
    return ids;
}

std::optional<Energy> totalEnergy(const Trace& trace, Span range) {
    const SpanSet paused = pausedTime(trace);
    Energy total{.paused = paused.coverage(range)};
    for (const Span stretch : sampledStretches(trace, range)) {
        const std::optional<Energy> part = sumOf(summedRails(trace, paused, stretch));
        if (!part) {
            return std::nullopt;
        }
        total.joules += part->joules;
        total.covered += part->covered;
    }
    return total.covered == 0 ? std::nullopt : std::optional(total);
}

std::optional<Energy> sampledEnergy(const Trace& trace, Span range) {
    const std::optional<Energy> total = totalEnergy(trace, range);
    const auto sampledTwice = [&](CounterId rail) { return trace.samples(rail).within(range).size() >= 2; };
    const bool isSampled = total && total->covered >= (range.length() - total->paused) / 2 &&
                           std::ranges::all_of(railsOfTotal(trace, range), sampledTwice);
    return isSampled ? total : std::nullopt;
}

}  // namespace slicescope
