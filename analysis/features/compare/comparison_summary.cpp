#include "analysis/features/compare/comparison_summary.h"

#include <fmt/format.h>

#include <cmath>

#include "analysis/features/chip/quantities.h"
#include "analysis/model/names.h"
#include "analysis/table/format.h"

namespace slicescope {
namespace {

using namespace compare;
using Differences = std::vector<const Difference*>;

Differences inBothRuns(const Comparison& comparison, std::initializer_list<Metric> metrics) {
    Differences chosen;
    for (const Difference& difference : comparison.differences) {
        if (difference.isInBoth() && std::ranges::count(metrics, difference.metric) > 0) {
            chosen.push_back(&difference);
        }
    }
    return chosen;
}

std::string subjectOf(const Difference& difference) {
    const MetricTraits& traits = traitsOf(difference.metric);
    // Names of kernels and layers can fill many lines.
    const std::string item = elided(itemLabel(difference), 49);
    if (difference.metric == Metric::Power || difference.metric == Metric::Energy) {
        return fmt::format("the {} {}", item, traits.phrase);
    }
    if (difference.process.empty()) {
        return fmt::format("the {}{}",
                           traits.topic == Topic::Chip ? figureLabel(difference) : std::string(traits.phrase),
                           item.empty() ? "" : " (" + item + ")");
    }
    if (traits.topic == Topic::Layers) {
        return "the time of " + (difference.item.empty() ? item : "layer " + item);
    }
    if (traits.topic == Topic::Ranges || traits.topic == Topic::Calls) {
        return fmt::format("the {}{} in {} of {}", traits.phrase,
                           difference.item.ends_with(kOfWholeRun) ? "" : " per frame",
                           traits.topic == Topic::Ranges ? '"' + item + '"' : item, difference.process);
    }
    if (traits.topic == Topic::Kernels && difference.item.empty()) {
        return fmt::format("the {} time per frame of all kernels in {}",
                           difference.metric == Metric::KernelWall ? "wall" : "GPU", difference.process);
    }
    return traits.topic == Topic::Kernels
               ? fmt::format("the {} of {} in {}", traits.phrase, item, difference.process)
               : fmt::format("the {} of {} ({})", traits.phrase, difference.process, item);
}

std::string sentencesOf(const Differences& differences, std::size_t most) {
    std::string text;
    for (const Difference* const difference :
         std::span(differences).first(std::min(most, differences.size()))) {
        // Each description begins with "the".
        text += " T" + describeDifference(*difference).substr(1) + ".";
    }
    return text;
}

std::string headlineOf(const std::string& base, const std::string& other, const Differences& main) {
    const auto any = [&](Judgement judgement) {
        return std::ranges::count(main, judgement, &Difference::judgement) > 0;
    };
    if (any(Judgement::Worse) || any(Judgement::Better)) {
        const bool isTime = traitsOf(main.front()->metric).topic != Topic::Chip;
        const std::string worse = isTime ? "slower" : "worse";
        const std::string better = isTime ? "faster" : "better";
        const std::string how = !any(Judgement::Better) ? worse
                                : any(Judgement::Worse)
                                    ? fmt::format("partly {} and partly {}", worse, better)
                                    : better;
        return fmt::format("{} is {} than {}.", other, how, base);
    }
    return any(Judgement::Unknown)
               ? fmt::format(
                     "Whether {} really differs from {} is unknown, because these runs do not show their "
                     "noise. Further baseline runs would.",
                     other, base)
               : fmt::format("{} is as {} as {}, within the noise.", other,
                             traitsOf(main.front()->metric).topic == Topic::Chip ? "good" : "fast", base);
}

Differences singleKernels(const Comparison& comparison, std::initializer_list<Metric> metrics) {
    Differences kernels = inBothRuns(comparison, metrics);
    std::erase_if(kernels, [](const Difference* one) { return one->item.empty(); });
    return kernels;
}

std::string describeNewAndGoneKernels(const Comparison& comparison) {
    std::map<Judgement, std::int64_t> counts;
    std::map<std::pair<Judgement, std::string_view>, double> shares;
    for (const Difference& difference : comparison.differences) {
        if (difference.metric == Metric::KernelWall && !difference.isInBoth() && !difference.item.empty()) {
            ++counts[difference.judgement];
            shares[{difference.judgement, difference.process}] += difference.share;
        }
    }
    std::string text;
    for (const auto& [judgement, count] : counts) {
        double most = 0;
        for (const auto& [key, share] : shares) {
            most = key.first == judgement ? std::max(most, share) : most;
        }
        text += fmt::format(" {} {} {}, with {} of a process's kernel time.", counted(count, "kernel"),
                            count == 1 ? "is" : "are", judgement == Judgement::New ? "new" : "gone",
                            formatPercent(most));
    }
    return text;
}

std::string describeKernels(const Comparison& comparison) {
    Differences wall = singleKernels(comparison, {Metric::KernelWall});
    if (wall.empty()) {
        return "";
    }
    const auto count = [&](Metric metric, Judgement judgement) {
        return std::ranges::count(singleKernels(comparison, {metric}), judgement, &Difference::judgement);
    };
    const auto tally = [&](Metric metric) {
        return fmt::format("{} got slower and {} faster", count(metric, Judgement::Worse),
                           count(metric, Judgement::Better));
    };
    const Differences all = singleKernels(comparison, {Metric::KernelWall, Metric::KernelOnGpu});
    if (std::ranges::none_of(all, &Difference::exceedsNoise)) {
        return std::ranges::all_of(all, [](const Difference* one) { return one->noise.has_value(); })
                   ? " No kernel that is in both runs changed beyond the noise."
                   : " No kernel is known to have changed; some have too few launches to show their noise.";
    }
    const bool areAlike = tally(Metric::KernelWall) == tally(Metric::KernelOnGpu);
    const std::string text =
        fmt::format(" Of {} in both runs, {} beyond the noise.{}", counted(std::ssize(wall), "kernel"),
                    tally(Metric::KernelWall),
                    areAlike ? "" : " Without the time switched out, " + tally(Metric::KernelOnGpu) + ".");
    std::erase_if(wall, [](const Difference* one) { return !one->exceedsNoise(); });
    std::ranges::stable_sort(wall, std::greater(), [](const Difference* one) { return weightOf(*one); });
    return text + sentencesOf(wall, 1);
}

std::string describeLayers(const Comparison& comparison) {
    Differences layers = inBothRuns(comparison, {Metric::LayerTime});
    std::erase_if(layers, [](const Difference* one) {
        return one->item.empty() || one->judgement == Judgement::WithinNoise || weightOf(*one) < 0.01;
    });
    std::ranges::stable_sort(layers, std::greater(), [](const Difference* one) { return weightOf(*one); });
    return sentencesOf(layers, 1);
}

/// Takes the changes of frames that a user would feel. A wait only shows that something else has changed, the
/// range of a frame only repeats its change, and what went the other way does not explain it.
bool mayExplain(const Difference& one, const Differences& felt) {
    constexpr double kLeastWeight = 0.02;
    const bool isWait =
        one.metric == Metric::CallTime && classifyCall(one.item) == CallKind::Sync && one.isInBoth();
    if (isWait || (one.isInBoth() && !one.exceedsNoise()) || weightOf(one) < kLeastWeight) {
        return false;
    }
    const auto frames = std::ranges::find(felt, one.process, &Difference::process);
    return frames == felt.end() ||
           ((*frames)->item != one.item && ((*frames)->other > (*frames)->base) == (one.other > one.base));
}

/// The narrowest range or call that holds most of the greatest change: those around it only repeat it.
std::string describeCause(const Comparison& comparison, Metric metric) {
    Differences felt = inBothRuns(comparison, {Metric::FramePeriod, Metric::FrameMedian});
    std::erase_if(felt, [](const Difference* one) { return !one->isFelt || !one->exceedsNoise(); });
    Differences changed;
    double greatest = 0;
    for (const Difference& one : comparison.differences) {
        if (one.metric == metric && mayExplain(one, felt)) {
            changed.push_back(&one);
            greatest = std::max(greatest, weightOf(one));
        }
    }
    std::erase_if(changed, [&](const Difference* one) { return weightOf(*one) < 0.6 * greatest; });
    if (changed.empty()) {
        return "";
    }
    const Difference& cause = **std::ranges::min_element(changed, {}, &Difference::share);
    if (cause.isInBoth()) {
        return sentencesOf({&cause}, 1);
    }
    return fmt::format(" T{} is {}: {}.", subjectOf(cause).substr(1), cause.other ? "new" : "gone",
                       formatFigure(metric, cause.other.value_or(cause.base.value_or(0))));
}

std::string describeCauses(const Comparison& comparison) {
    // A run with frames and one without have no figure in common, and would seem to have changed throughout.
    if (inBothRuns(comparison, {Metric::CallTime, Metric::RangeOnHost}).empty()) {
        return "";
    }
    return describeCause(comparison, Metric::RangeOnGpu) + describeCause(comparison, Metric::RangeOnHost) +
           describeCause(comparison, Metric::CallTime);
}

std::string describeChip(const Comparison& comparison) {
    using enum Metric;
    Differences chip = inBothRuns(
        comparison, {EnergyPerFrame, Power, EmcLoad, GpuClock, EmcClock, DlaClock, CpuClock, GpuLoad});
    if (chip.empty()) {
        return "";
    }
    const bool isKnown =
        std::ranges::any_of(chip, [](const Difference* one) { return one->noise.has_value(); });
    std::erase_if(chip, [](const Difference* one) { return !one->exceedsNoise(); });
    if (chip.empty()) {
        return isKnown ? " No load, clock or power changed beyond the noise."
                       : " Loads, clocks and power have too few samples to show their noise.";
    }
    return sentencesOf(chip, 4);
}

std::string describeUnmatched(const std::vector<Unmatched>& processes, const std::string& run) {
    std::vector<std::string> labels;
    std::ranges::transform(processes, std::back_inserter(labels), &Unmatched::label);
    return labels.empty() ? "" : fmt::format(" {} ran only in {}.", listed(labels), run);
}

}  // namespace

std::string formatFigure(Metric metric, double value) {
    const MetricTraits& traits = traitsOf(metric);
    if (metric == Metric::FrameDrops) {
        return formatPercent(value / 1e6);
    }
    if (traits.topic != Topic::Chip) {
        return formatDuration(std::llround(value));
    }
    return traits.quantity == Quantity::Unknown ? formatJoules(value / 1e6)
                                                : formatQuantity(traits.quantity, value);
}

std::string itemLabel(const Difference& difference) {
    const Topic topic = traitsOf(difference.metric).topic;
    if ((topic == Topic::Layers || topic == Topic::Kernels) && difference.item.empty()) {
        return topic == Topic::Layers ? "all layers" : "all, per frame";
    }
    if ((difference.metric == Metric::Power || difference.metric == Metric::Energy) &&
        difference.item.empty()) {
        return "total";
    }
    return topic == Topic::Kernels ? shortKernelName(difference.item) : difference.item;
}

std::string figureLabel(const Difference& difference) {
    const MetricTraits& traits = traitsOf(difference.metric);
    return isOfGpuMemory(traits.quantity, difference.item)
               ? fmt::format("memory {}", styleOf(traits.quantity).noun)
               : std::string(traits.label);
}

std::string describeDifference(const Difference& difference) {
    const std::string base = formatFigure(difference.metric, *difference.base);
    const std::string other = formatFigure(difference.metric, *difference.other);
    const bool rose = *difference.other > *difference.base;
    const char* const verb = !difference.exceedsNoise() ? "went" : rose ? "rose" : "fell";
    std::string text = base == other && !difference.exceedsNoise()
                           ? fmt::format("{} stayed at {}", subjectOf(difference), base)
                           : fmt::format("{} {} from {} to {}", subjectOf(difference), verb, base, other);
    if (const std::optional<double> change = difference.change()) {
        const std::optional<double> noise = difference.relativeNoise();
        text +=
            fmt::format(" ({}, noise {})", formatChange(*change), noise ? formatPercent(*noise) : "unknown");
    }
    return text;
}

std::vector<std::string> describeComparison(const std::string& base, const std::string& other,
                                            const Comparison& comparison, std::optional<Metric> judged) {
    Differences main;
    for (const Difference& difference : comparison.differences) {
        if (difference.isInBoth() && difference.isJudgedBy(judged)) {
            main.push_back(&difference);
        }
    }
    if (main.empty()) {
        main = inBothRuns(comparison, {Metric::LayerTime});
        std::erase_if(main, [](const Difference* one) { return !one->item.empty(); });
    }
    std::ranges::stable_partition(main, [](const Difference* one) { return one->exceedsNoise(); });
    const bool sharesAny = std::ranges::any_of(comparison.differences, &Difference::isInBoth);
    const std::string lead =
        !main.empty() ? headlineOf(base, other, main) + sentencesOf(main, 4)
        : sharesAny
            ? fmt::format("With no frames in common, this is what changed from {} to {}.", base, other)
            : fmt::format("{} and {} have nothing in common to compare.", base, other);
    std::vector<std::string> paragraphs{lead + describeUnmatched(comparison.onlyInBase, base) +
                                        describeUnmatched(comparison.onlyInOther, other)};
    for (const std::string& text :
         {describeKernels(comparison) + describeNewAndGoneKernels(comparison) + describeLayers(comparison),
          describeCauses(comparison), describeChip(comparison)}) {
        if (!text.empty()) {
            paragraphs.push_back(text.substr(1));
        }
    }
    return paragraphs;
}

double weightOf(const Difference& difference) {
    const double base = difference.base.value_or(0);
    const double other = difference.other.value_or(0);
    return base == other ? 0 : difference.share * std::abs(other - base) / std::max(base, other);
}

}  // namespace slicescope
