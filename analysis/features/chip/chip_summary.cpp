#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "analysis/features/chip/chip_report.h"
#include "analysis/features/chip/dla.h"
#include "analysis/features/chip/energy.h"
#include "analysis/features/chip/inferences.h"
#include "analysis/features/chip/quantities.h"
#include "analysis/features/chip/readings.h"
#include "analysis/features/ranges/layers.h"
#include "analysis/model/names.h"
#include "analysis/model/statistics.h"
#include "analysis/table/format.h"

namespace slicescope {
namespace {

using Sentences = std::vector<std::string>;

Sentences describeInferences(const Scope& scope) {
    constexpr std::size_t kMostRuns = 3;
    std::vector<InferenceRun> runs = findInferences(scope.trace, scope.range);
    std::erase_if(runs, [&](const InferenceRun& run) { return !scope.shows(run.process); });
    if (runs.size() > kMostRuns) {
        const auto [fastest, slowest] = std::ranges::minmax_element(runs, {}, &InferenceRun::p50);
        return {fmt::format("In {} runs of trtexec, the median inference took from {} to {}.", runs.size(),
                            formatDuration(fastest->p50), formatDuration(slowest->p50))};
    }
    Sentences sentences;
    for (const InferenceRun& run : runs) {
        sentences.push_back(fmt::format("In {}, the median of {} took {}, and the slowest {}.",
                                        runLabel(scope.trace, run.process),
                                        counted(std::ssize(run.inferences), "inference"),
                                        formatDuration(run.p50), formatDuration(run.max)));
    }
    return sentences;
}

Sentences describeLayers(const Scope& scope) {
    struct Profile {
        std::int64_t layers = 0;
        std::int64_t onDla = 0;
        Nanos total = 0;
        Nanos perRun = 0;
        Nanos costliest = 0;
        bool costliestWaits = false;
        /// Set for layers of NVTX, which may be of several engines and so of no one inference.
        std::optional<std::string> costliestName;
    };
    std::map<ProcessId, Profile> profiles;
    for (const LayerTimes& layer : layersOf(scope)) {
        if (!scope.shows(layer.process) || (!layer.isFromProfile && layer.total == 0)) {
            continue;
        }
        Profile& profile = profiles[layer.process];
        ++profile.layers;
        profile.onDla += layer.onDla == true ? 1 : 0;
        profile.total += layer.total;
        profile.perRun += layer.runs > 0 ? layer.total / layer.runs : 0;
        if (layer.total > profile.costliest) {
            profile.costliest = layer.total;
            profile.costliestName = layer.isFromProfile ? std::nullopt : std::optional(layer.name);
            // TensorRT writes both "Reformatting" and "reformatter".
            const bool converts =
                layer.name.find("eformat") != std::string::npos || layer.name.ends_with(" from nvm");
            profile.costliestWaits = profile.onDla > 0 && converts;
        }
    }
    Sentences sentences;
    for (const auto& [process, profile] : profiles) {
        if (profile.costliestName) {
            sentences.push_back(
                fmt::format("{} ran {}. The costliest, \"{}\", takes {} of their kernels' time.",
                            runLabel(scope.trace, process), counted(profile.layers, "TensorRT layer"),
                            elided(printable(*profile.costliestName), 60),
                            formatPercent(fractionOf(profile.costliest, profile.total))));
            continue;
        }
        sentences.push_back(fmt::format(
            "{} has {}{}. The costliest takes {} of {}{}.", runLabel(scope.trace, process),
            counted(profile.layers, "layer"),
            profile.onDla > 0 ? fmt::format(", {} on a DLA", profile.onDla) : "",
            formatPercent(fractionOf(profile.costliest, profile.total)),
            profile.perRun > 0 ? "the " + formatDuration(profile.perRun) + " of an inference" : "the time",
            profile.costliestWaits ? ", probably by waiting for the DLA" : ""));
    }
    return sentences;
}

std::string describeLoad(const Scope& scope, const std::vector<Span>& jobs) {
    const Span range = scope.range.clippedTo(scope.trace.span());
    return fmt::format(", a load of {}",
                       formatPercent(fractionOf(SpanSet::of(jobs).coverage(range), range.length())));
}

Sentences describeDlaJobs(const Scope& scope) {
    constexpr const char* kUnknownCore = "A DLA";
    struct Work {
        std::int64_t jobs = 0;
        Nanos time = 0;
        std::vector<Span> spans;
    };
    std::map<std::string, Work> engines;
    for (const DlaUse& use : findDlaUses(scope.trace, scope.range)) {
        if (!scope.shows(use.process)) {
            continue;
        }
        auto& [jobs, time, spans] =
            engines[use.engine == 0 ? kUnknownCore : scope.trace.printableText(use.engine)];
        jobs += std::ssize(use.jobs);
        time += use.runTime();
        std::ranges::transform(use.jobs, std::back_inserter(spans), spanOf<Job>);
    }
    Sentences sentences;
    for (const auto& [name, work] : engines) {
        sentences.push_back(fmt::format("{} ran {} for {}{}.", name, counted(work.jobs, "job"),
                                        formatDuration(work.time),
                                        name == kUnknownCore ? "" : describeLoad(scope, work.spans)));
    }
    return sentences;
}

Sentences describeCounters(const Scope& scope, const std::string& source) {
    const std::vector<Counter>& counters = scope.trace.catalog().counters();
    std::vector<std::string> loads;
    Sentences sentences;
    Sample hottest{.counter = kNone};
    for (CounterId id = 0; id < counters.size(); ++id) {
        const auto samples = scope.trace.samples(id).within(scope.range);
        const double mean = meanOf(scope.trace, id, scope.range).value_or(0);
        const Quantity quantity =
            samples.empty() || counters[id].source != source ? Quantity::Unknown : counters[id].quantity;
        if (styleOf(quantity).noun == "load") {
            loads.push_back(counterLabel(counters[id]) + " was " + formatQuantity(quantity, mean));
        } else if (quantity == Quantity::DlaPowered && mean > 0) {
            sentences.push_back(fmt::format("{} was powered, which need not mean busy, {} of the time.",
                                            printable(counters[id].name), formatPercent(mean)));
        } else if (quantity == Quantity::Temperature) {
            const Sample top = std::ranges::max(samples, {}, &Sample::value);
            hottest = hottest.counter == kNone || top.value > hottest.value ? top : hottest;
        }
    }
    if (!loads.empty()) {
        sentences.insert(sentences.begin(), "On average, " + listed(loads) + ".");
    }
    if (hottest.counter != kNone) {
        sentences.push_back(
            fmt::format("The hottest reading was {}, from {}.",
                        formatQuantity(Quantity::Temperature, static_cast<double>(hottest.value)),
                        printable(counters[hottest.counter].name)));
    }
    return sentences;
}

Sentences describeEnergy(const Scope& scope) {
    const std::optional<Energy> total = totalEnergy(scope.trace, scope.range);
    if (!total) {
        return {};
    }
    return {fmt::format("Power, as {}, averaged {}: about {} in {}.{}", describeTotal(scope),
                        formatWatts(total->watts()), formatJoules(total->joules),
                        formatDuration(total->covered), describeWakefulness(scope))};
}

}  // namespace

std::vector<std::string> describeChip(const Scope& scope) {
    std::vector<Sentences> topics{describeInferences(scope), describeLayers(scope), describeDlaJobs(scope)};
    std::set<std::string> sources;
    for (const Counter& counter : scope.trace.catalog().counters()) {
        sources.insert(counter.source);
    }
    // Beside kernels, the counters are background, which their table gives.
    for (const std::string& source : scope.trace.gpuProcesses().empty() ? sources : std::set<std::string>()) {
        Sentences& sentences = topics.emplace_back(describeCounters(scope, source));
        if (sources.size() > 1 && !sentences.empty()) {
            sentences.insert(sentences.begin(), "From " + printable(source) + ":");
        }
    }
    topics.push_back(describeEnergy(scope));
    std::vector<std::string> paragraphs;
    for (const Sentences& sentences : topics) {
        if (!sentences.empty()) {
            paragraphs.push_back(fmt::format("{}", fmt::join(sentences, " ")));
        }
    }
    return paragraphs;
}

}  // namespace slicescope
