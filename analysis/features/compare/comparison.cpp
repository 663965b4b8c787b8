#include "analysis/features/compare/comparison.h"

#include <cmath>

#include "analysis/features/compare/typical_frame.h"
#include "analysis/model/statistics.h"

namespace slicescope::compare {
namespace {

using Figures = std::vector<Figure>;
using FigureIndex = std::map<std::pair<Metric, std::string_view>, const Figure*>;

FigureIndex indexOf(const Figures& figures) {
    FigureIndex index;
    for (const Figure& figure : figures) {
        index.try_emplace({figure.metric, figure.item}, &figure);
    }
    return index;
}

bool isShare(Metric metric) {
    return metric == Metric::GpuLoad || metric == Metric::EmcLoad || metric == Metric::FrameDrops;
}

/// No figure is read more finely, and loads come in whole percent.
double leastNoise(Metric metric, double base) { return 0.01 * (isShare(metric) ? 1e6 : std::abs(base)); }

/// What one baseline cannot show is taken to be usual. Clocks are set, and do not scatter.
std::optional<double> noiseOfOne(const Figure& base, const Figure& other) {
    const std::optional<double> within = noiseWithin(base.estimate, other.estimate);
    const bool scatters = !isShare(base.metric) && traitsOf(base.metric).worse != Worse::Lower;
    return within && scatters ? withUsualScatter(*within, base.estimate.value) : within;
}

bool isFelt(Metric metric, const LoopTraits& base, const LoopTraits& other) {
    const bool keepOneBeat =
        base.isPaced == true && other.isPaced == true && std::abs(other.beat - base.beat) <= base.beat / 50;
    switch (metric) {
        case Metric::FramePeriod: return !keepOneBeat;
        case Metric::FrameDrops: return true;
        // A host that runs ahead has a long latency that nobody waits for.
        case Metric::FrameMedian:
            return base.isPaced == true || (base.isPaced != false && other.isPaced != false) ||
                   !base.hasPeriod || !other.hasPeriod;
        default: return false;
    }
}

/// Several times the kernels, each in about the same time, is another level of the same nest of loops.
bool areUnlike(const Figure& base, const Figure& other) {
    if (base.metric != Metric::FramePeriod || base.loop.kernels == 0 || other.loop.kernels == 0) {
        return false;
    }
    const double kernels = std::log(fractionOf(other.loop.kernels, base.loop.kernels));
    const double periods = std::log(fractionOf(other.estimate.value, base.estimate.value));
    return std::abs(kernels) >= std::log(3) && std::abs(kernels - periods) <= std::log(1.5);
}

Judgement judge(const Difference& difference) {
    if (!difference.noise) {
        return Judgement::Unknown;
    }
    const double rise = *difference.other - *difference.base;
    if (std::abs(rise) <= *difference.noise) {
        return Judgement::WithinNoise;
    }
    const Worse worse = traitsOf(difference.metric).worse;
    if (worse == Worse::Neither) {
        return rise > 0 ? Judgement::Higher : Judgement::Lower;
    }
    return (rise > 0) == (worse == Worse::Higher) ? Judgement::Worse : Judgement::Better;
}

Difference differenceOf(const Figure& base, std::span<const double> runs, const Figure* other) {
    Difference difference{.metric = base.metric,
                          .item = base.item,
                          .base = estimateMean(runs).value,
                          .baselines = std::ssize(runs),
                          .baseCount = base.count,
                          .share = base.share,
                          .isInferred = base.isInferred,
                          .judgement = Judgement::Gone};
    if (other == nullptr) {
        return difference;
    }
    difference.other = other->estimate.value;
    difference.otherCount = other->count;
    difference.share = std::max(base.share, other->share);
    difference.isInferred = base.isInferred || other->isInferred;
    if (const auto noise = runs.size() > 1 ? noiseAmong(runs) : noiseOfOne(base, *other)) {
        difference.noise = std::max(*noise, leastNoise(base.metric, *difference.base));
    }
    difference.judgement = judge(difference);
    difference.isFelt = isFelt(base.metric, base.loop, other->loop);
    difference.framesAreUnlike = areUnlike(base, *other);
    return difference;
}

void addDifferences(const std::string& process, const std::vector<Figures>& baselines, const Figures& other,
                    std::vector<Difference>& differences) {
    std::vector<FigureIndex> inBaselines;
    std::ranges::transform(baselines, std::back_inserter(inBaselines), indexOf);
    FigureIndex inOther = indexOf(other);
    for (const Figure& figure : baselines.front()) {
        const FigureIndex::key_type key{figure.metric, figure.item};
        std::vector<double> runs;
        for (const FigureIndex& index : inBaselines) {
            if (const auto found = index.find(key); found != index.end()) {
                runs.push_back(found->second->estimate.value);
            }
        }
        differences.emplace_back(differenceOf(figure, runs, inOther[key])).process = process;
    }
    for (const Figure& figure : other) {
        if (!inBaselines.front().contains({figure.metric, figure.item})) {
            differences.push_back({.metric = figure.metric,
                                   .process = process,
                                   .item = figure.item,
                                   .other = figure.estimate.value,
                                   .otherCount = figure.count,
                                   .share = figure.share,
                                   .isInferred = figure.isInferred,
                                   .judgement = Judgement::New});
        }
    }
}

std::string labelOf(const RunSummary& run, const ProcessSummary& process) {
    const bool hasNamesake = std::ranges::count(run.processes, process.name, &ProcessSummary::name) > 1;
    return hasNamesake ? process.name + " " + std::to_string(process.pid) : process.name;
}

Unmatched unmatched(const RunSummary& run, const ProcessSummary& process) {
    Unmatched lone{labelOf(run, process)};
    for (const Figure& figure : process.figures) {
        lone.metrics.insert(figure.metric);
    }
    return lone;
}

/// 1 if the two spend their time on the same kernels in the same proportions, and 0 if they share none.
double likenessOf(const ProcessSummary& base, const ProcessSummary& other) {
    std::map<std::string_view, double> shares;
    for (const Figure& figure : base.figures) {
        if (figure.metric == Metric::KernelWall && !figure.item.empty()) {
            shares[figure.item] = figure.share;
        }
    }
    double common = 0;
    for (const Figure& figure : other.figures) {
        common += figure.metric == Metric::KernelWall ? std::min(figure.share, shares[figure.item]) : 0;
    }
    return common;
}

std::vector<std::string> without(std::vector<std::string> names, const std::vector<std::string>& others) {
    std::erase_if(names, [&](const std::string& name) { return std::ranges::count(others, name) > 0; });
    return names;
}

}  // namespace

std::optional<double> Difference::change() const {
    const double whole = metric == Metric::FrameDrops ? 1e6 : std::abs(base.value_or(0));
    return isInBoth() && whole != 0 ? std::optional((*other - *base) / whole) : std::nullopt;
}

std::optional<double> Difference::relativeNoise() const {
    const double whole = metric == Metric::FrameDrops ? 1e6 : std::abs(base.value_or(0));
    return noise && whole != 0 ? std::optional(*noise / whole) : std::nullopt;
}

Comparison compareRuns(std::span<const RunSummary> baselines, const RunSummary& other) {
    const RunSummary& base = baselines.front();
    std::vector<std::vector<Figures>> byProcess;
    std::ranges::transform(base.processes, std::back_inserter(byProcess), [](const ProcessSummary& process) {
        return std::vector<Figures>{process.figures};
    });
    std::vector<Figures> chips{base.chip};
    for (const RunSummary& baseline : baselines.subspan(1)) {
        chips.push_back(baseline.chip);
        const auto partners = matchProcesses(base, baseline);
        for (std::size_t index = 0; index < partners.size(); ++index) {
            if (partners[index] != nullptr) {
                byProcess[index].push_back(figuresNamedAsIn(base.processes[index], *partners[index]));
            }
        }
    }
    Comparison comparison;
    const auto partners = matchProcesses(base, other);
    for (std::size_t index = 0; index < partners.size(); ++index) {
        const ProcessSummary& process = base.processes[index];
        if (partners[index] == nullptr) {
            comparison.onlyInBase.push_back(unmatched(base, process));
        } else {
            const std::size_t first = comparison.differences.size();
            addDifferences(labelOf(base, process), byProcess[index],
                           figuresNamedAsIn(process, *partners[index]), comparison.differences);
            if (process.typicalFrame && partners[index]->typicalFrame) {
                FramePictures& both = comparison.pictures.emplace_back(FramePictures{
                    *process.typicalFrame, *partners[index]->typicalFrame, labelOf(base, process)});
                both.before.title = base.name;
                both.after.title = other.name;
                colourChanges(both, std::span(comparison.differences).subspan(first));
            }
        }
    }
    for (const ProcessSummary& process : other.processes) {
        if (std::ranges::count(partners, &process) == 0) {
            comparison.onlyInOther.push_back(unmatched(other, process));
        }
    }
    addDifferences("", chips, other.chip, comparison.differences);
    return comparison;
}

std::vector<const ProcessSummary*> matchProcesses(const RunSummary& base, const RunSummary& other) {
    if (base.processes.size() == 1 && other.processes.size() == 1) {
        return {other.processes.data()};
    }
    struct Candidate {
        std::pair<bool, long> merit;
        std::size_t index;
        const ProcessSummary* partner;
    };
    std::vector<Candidate> candidates;
    for (std::size_t index = 0; index < base.processes.size(); ++index) {
        const ProcessSummary& process = base.processes[index];
        for (const ProcessSummary& partner : other.processes) {
            if (process.name == partner.name) {
                // Coarse, so that chance does not shuffle copies of one program.
                const long likeness = std::lround(4 * likenessOf(process, partner));
                candidates.push_back({{process.command == partner.command, likeness}, index, &partner});
            }
        }
    }
    std::ranges::stable_sort(candidates, std::greater(), &Candidate::merit);
    std::vector<const ProcessSummary*> partners(base.processes.size());
    for (const Candidate& candidate : candidates) {
        if (partners[candidate.index] == nullptr && std::ranges::count(partners, candidate.partner) == 0) {
            partners[candidate.index] = candidate.partner;
        }
    }
    return partners;
}

std::vector<Figure> figuresNamedAsIn(const ProcessSummary& base, const ProcessSummary& other) {
    const std::vector<std::string> gone = without(base.patterns, other.patterns);
    const std::vector<std::string> come = without(other.patterns, base.patterns);
    std::vector<Figure> figures = other.figures;
    for (Figure& figure : figures) {
        const bool isOfFrames =
            traitsOf(figure.metric).topic == Topic::Frames || figure.metric == Metric::EnergyPerFrame;
        const std::size_t index = std::ranges::find(come, figure.item) - come.begin();
        if (isOfFrames && index < std::min(come.size(), gone.size())) {
            figure.item = gone[index];
        }
    }
    return figures;
}

}  // namespace slicescope::compare
