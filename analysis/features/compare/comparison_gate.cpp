#include "analysis/features/compare/comparison_gate.h"

#include <fmt/format.h>

#include <cmath>

#include "analysis/features/chip/quantities.h"
#include "analysis/features/compare/comparison_summary.h"
#include "analysis/table/format.h"

namespace slicescope {
namespace {

using namespace compare;

void addDoubts(const RunSummary& base, const RunSummary& run, std::vector<Doubt>& doubts) {
    const auto shown = [](const std::string& value) { return value.empty() ? "not recorded" : value; };
    for (const auto& [condition, value] : run.conditions) {
        if (const std::string& wanted = base.conditions.at(condition); value != wanted) {
            doubts.push_back(
                {"mismatch", fmt::format("The runs differ in {}: {} in {}, but {} in {}. Record "
                                         "both under the same conditions.",
                                         condition, shown(wanted), base.name, shown(value), run.name)});
        }
    }
    if (base.layersAreFromProfile && run.layersAreFromProfile &&
        base.layersAreFromProfile != run.layersAreFromProfile) {
        doubts.push_back(
            {"mismatch", fmt::format("The layers of {} are timed by trtexec, whose figures include the gaps "
                                     "between kernels, and the other run's by their kernels alone.",
                                     *run.layersAreFromProfile ? run.name : base.name)});
    }
    if (run.droppedRecords > 0) {
        doubts.push_back(
            {"dropped_records", fmt::format("{} has {}. Record it again, with --light.", run.name,
                                            counted(run.droppedRecords, "dropped record"))});
    } else if (!run.complete) {
        doubts.push_back(
            {"incomplete", run.name + " is incomplete; slicescope report says why. Record it again."});
    }
}

bool isOverLimit(const Gate& gate, const Difference& difference) {
    const double rise = *difference.other - *difference.base;
    const double whole = difference.metric == Metric::FrameDrops ? 1e6 : std::abs(*difference.base);
    return (traitsOf(difference.metric).worse == Worse::Lower ? -rise : rise) > gate.limit * whole;
}

/// The figure that every run must have. Each series of frames has a latency.
Metric neededBy(const Gate& gate) { return gate.metric.value_or(Metric::FrameMedian); }

/// A discrete GPU has no EMC, and its memory's figures stand in for those.
std::string phraseFor(Metric metric, const RunSummary& run) {
    const MetricTraits& traits = traitsOf(metric);
    const bool ofGpuMemory = std::ranges::any_of(run.chip, [&](const Figure& figure) {
        return figure.metric == metric && isOfGpuMemory(traits.quantity, figure.item);
    });
    return ofGpuMemory ? fmt::format("memory {}", styleOf(traits.quantity).noun) : std::string(traits.phrase);
}

Doubt lackOf(Metric metric, const RunSummary& run, const std::string& process, const RunSummary& partner) {
    const bool ofFrames = traitsOf(metric).topic == Topic::Frames && metric != Metric::FrameDrops;
    return {ofFrames ? "no_frames" : "no_figure",
            fmt::format("{} has no {}{} to compare with {}. {}", run.name,
                        ofFrames ? "frames" : phraseFor(metric, partner),
                        process.empty() ? "" : " of " + process, partner.name,
                        ofFrames ? "Check that the program ran, or say what marks a frame with --frame."
                                 : "Choose another --metric.")};
}

/// A program that crashed, or lost its frames, must not pass for want of a figure.
void addMissing(const Gate& gate, const RunSummary& base, const RunSummary& other,
                const Comparison& comparison, std::vector<Doubt>& doubts) {
    std::map<std::string, bool> isCompared;
    for (const Difference& difference : comparison.differences) {
        if (difference.metric == neededBy(gate) && difference.base) {
            isCompared[difference.process] |= difference.isInBoth();
        }
    }
    for (const Unmatched& process : comparison.onlyInBase) {
        if (process.metrics.contains(neededBy(gate))) {
            isCompared[process.label] = false;
        }
    }
    for (const auto& [process, compared] : isCompared) {
        if (!compared) {
            doubts.push_back(lackOf(neededBy(gate), other, process, base));
        }
    }
}

/// What cannot be set side by side must not pass either.
void addUnlike(const Gate& gate, const RunSummary& other, const Comparison& comparison,
               std::vector<Doubt>& doubts) {
    const Topic topic = traitsOf(neededBy(gate)).topic;
    std::map<std::string, double> unpaired;
    std::set<std::string> totalled;
    for (const Difference& difference : comparison.differences) {
        if (difference.framesAreUnlike && topic == Topic::Frames) {
            doubts.push_back(
                {"unlike_frames",
                 fmt::format(
                     "A frame of {} has several times the kernels in one run that it has in the "
                     "other, so {} may show another of its loops. Say what marks a frame with --frame.",
                     difference.process, other.name)});
        }
        if (topic == Topic::Kernels && difference.metric == gate.metric) {
            if (difference.item.empty() && difference.isInBoth()) {
                totalled.insert(difference.process);
            }
            unpaired[difference.process] +=
                difference.isInBoth() || difference.item.empty() ? 0 : difference.share;
        }
    }
    for (const auto& [process, share] : unpaired) {
        if (share >= std::max(gate.limit, 0.01) && !totalled.contains(process)) {
            doubts.push_back(
                {"kernels_changed",
                 fmt::format("Kernels of {} are new or gone in {}, and with no frames their time cannot "
                             "be compared. Say what marks a frame with --frame.",
                             process, other.name)});
        }
    }
}

/// Such as `period`, or `median latency or share of dropped frames`.
std::string phraseFor(const std::set<Metric>& metrics, const RunSummary& run) {
    std::string text;
    for (const Metric metric : metrics) {
        text += (text.empty() ? "" : " or ") + phraseFor(metric, run);
    }
    return text;
}

bool hasFigure(const RunSummary& run, Metric metric) {
    const auto holds = [&](const std::vector<Figure>& figures) {
        return std::ranges::count(figures, metric, &Figure::metric) > 0;
    };
    return holds(run.chip) || std::ranges::any_of(run.processes, holds, &ProcessSummary::figures);
}

std::string firstFew(const std::vector<std::string>& sentences) {
    constexpr std::size_t kMost = 4;
    std::string text;
    for (const std::string& sentence : std::span(sentences).first(std::min(sentences.size(), kMost))) {
        text += " " + sentence;
    }
    return sentences.size() > kMost ? text + fmt::format(" There are {} more.", sentences.size() - kMost)
                                    : text;
}

}  // namespace

std::vector<Doubt> doubtsAbout(std::span<const RunSummary> baselines, std::span<const RunSummary> others) {
    std::vector<Doubt> doubts;
    for (const auto runs : {baselines, others}) {
        for (const RunSummary& run : runs) {
            addDoubts(baselines.front(), run, doubts);
        }
    }
    return doubts;
}

GateVerdict applyGate(const Gate& gate, std::span<const RunSummary> baselines,
                      std::span<const RunSummary> others, std::span<const Comparison> comparisons,
                      std::vector<Doubt>& doubts) {
    for (const RunSummary& baseline : baselines) {
        if (!hasFigure(baseline, neededBy(gate))) {
            doubts.push_back(lackOf(neededBy(gate), baseline, "", others.front()));
        }
    }
    std::map<Judgement, std::vector<std::string>> overLimit;
    std::set<Metric> judged;
    std::set<Metric> failed;
    for (std::size_t run = 0; run < others.size(); ++run) {
        addMissing(gate, baselines.front(), others[run], comparisons[run], doubts);
        addUnlike(gate, others[run], comparisons[run], doubts);
        for (const Difference& difference : comparisons[run].differences) {
            if (!difference.isInBoth() || !difference.isJudgedBy(gate.metric)) {
                continue;
            }
            judged.insert(difference.metric);
            if (isOverLimit(gate, difference)) {
                if (difference.judgement == Judgement::Worse) {
                    failed.insert(difference.metric);
                }
                overLimit[difference.judgement].push_back(
                    fmt::format("In {}, {}.", others[run].name, describeDifference(difference)));
            }
        }
    }
    if (overLimit[Judgement::Worse].empty() && !overLimit[Judgement::Unknown].empty()) {
        doubts.push_back({"unknown_noise", "The limit is exceeded, but that may be chance." +
                                               firstFew(overLimit[Judgement::Unknown]) +
                                               " Give further baseline runs with --baseline."});
    }
    const std::string limit = fmt::format("{:g}%", 100 * gate.limit);
    const std::string phrase = phraseFor(!failed.empty()   ? failed
                                         : !judged.empty() ? judged
                                                           : std::set{neededBy(gate)},
                                         baselines.front());
    if (!doubts.empty()) {
        std::vector<std::string> reasons;
        std::ranges::transform(doubts, std::back_inserter(reasons), &Doubt::message);
        return {GateResult::Undecided,
                "The gate fails, because it cannot judge these runs." + firstFew(reasons)};
    }
    if (const auto& worse = overLimit[Judgement::Worse]; !worse.empty()) {
        return {GateResult::Regressed,
                fmt::format("The gate fails: the {} is over {} worse.{}", phrase, limit, firstFew(worse))};
    }
    if (const auto& noisy = overLimit[Judgement::WithinNoise]; !noisy.empty()) {
        return {GateResult::Passed,
                fmt::format("The gate passes, but only because the noise is above its limit of {}.{}", limit,
                            firstFew(noisy))};
    }
    return {GateResult::Passed, fmt::format("The gate passes: the {} is not over {} worse.", phrase, limit)};
}

}  // namespace slicescope
