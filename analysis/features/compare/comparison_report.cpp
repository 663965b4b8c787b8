#include "analysis/features/compare/comparison_report.h"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "analysis/features/compare/comparison_summary.h"
#include "analysis/table/format.h"

namespace slicescope {
namespace {

using namespace compare;
using enum Shown;

/// By Judgement.
constexpr std::array kJudgementNames{"worse", "better", "higher", "lower", "noise", "unknown", "gone", "new"};
/// By GateResult.
constexpr std::array kResultNames{"passed", "regressed", "undecided"};

struct TopicTable {
    Topic topic;
    const char* name;
    const char* title;
    const char* itemTitle;
    const char* whyEmpty;
};

constexpr std::array kTopicTables{
    TopicTable{Topic::Frames, "frames", "Frames", "Frame", "No process with frames is in both runs."},
    TopicTable{Topic::Chip, "chip", "Loads, clocks and energy", "Of", "The runs hold no samples."},
    TopicTable{Topic::Kernels, "kernels", "Kernels, per launch, the greatest change first", "Kernel",
               "No process with kernels is in both runs."},
    TopicTable{Topic::Layers, "layers", "Layers, per inference, the greatest change first", "Layer",
               "No TensorRT layers are in both runs."},
    TopicTable{Topic::Ranges, "ranges", "Ranges, per frame, the greatest change first", "Range",
               "No process with ranges is in both runs."},
    TopicTable{Topic::Calls, "calls", "CUDA calls, per frame, the greatest change first", "Call",
               "No process with calls is in both runs."},
};

const char* unitOf(Metric metric) {
    const MetricTraits& traits = traitsOf(metric);
    if (metric == Metric::FrameDrops) {
        return "millionths";
    }
    switch (traits.quantity) {
        case Quantity::Unknown: return traits.topic == Topic::Chip ? "microjoules" : "ns";
        case Quantity::GpuLoad:
        case Quantity::EmcLoad: return "millionths";
        case Quantity::Power: return "microwatts";
        default: return "hertz";
    }
}

struct Entry {
    std::int64_t run;
    const Difference* difference;
};

/// All but frames and the chip's figures come by weight, with a kernel's two rows together.
std::vector<Entry> entriesOf(Topic topic, std::span<const Comparison> comparisons) {
    std::vector<std::pair<double, Entry>> weighed;
    for (std::int64_t run = 1; const Comparison& comparison : comparisons) {
        double weight = 0;
        for (const Difference& difference : comparison.differences) {
            if (difference.metric != Metric::KernelOnGpu) {
                weight = difference.item.empty() ? 2 : weightOf(difference);
            }
            if (traitsOf(difference.metric).topic == topic) {
                const bool isRanked = topic != Topic::Frames && topic != Topic::Chip;
                weighed.push_back({isRanked ? weight : 0, {run, &difference}});
            }
        }
        ++run;
    }
    std::ranges::stable_sort(weighed, std::greater(), &std::pair<double, Entry>::first);
    std::vector<Entry> entries;
    std::ranges::transform(weighed, std::back_inserter(entries), &std::pair<double, Entry>::second);
    return entries;
}

Row rowOf(const Entry& entry) {
    const Difference& one = *entry.difference;
    const MetricTraits& traits = traitsOf(one.metric);
    const auto whole = [](std::optional<double> value) {
        return value ? Cell(static_cast<std::int64_t>(std::llround(*value))) : Cell();
    };
    const auto text = [&](std::optional<double> value) {
        return value ? Cell(formatFigure(one.metric, *value)) : Cell();
    };
    const Cell noiseFrom = !one.noise ? Cell() : Cell(one.baselines > 1 ? "baselines" : "within_runs");
    const bool isEnergy = one.metric == Metric::Energy || one.metric == Metric::EnergyPerFrame;
    const bool isOwned = traits.topic == Topic::Chip && !one.process.empty();
    return {{entry.run, textOrNull(one.process), one.item, isOwned ? one.process : itemLabel(one),
             std::string(traits.name), figureLabel(one), unitOf(one.metric), whole(one.base),
             whole(one.other), text(one.base), text(one.other), cellOf(one.change()),
             cellOf(one.relativeNoise()), noiseFrom,
             kJudgementNames.at(static_cast<std::size_t>(one.judgement)), one.baseCount, one.otherCount,
             one.isInferred ? "inferred"
             : isEnergy     ? "estimated"
                            : "measured"}};
}

Table topicTable(const TopicTable& described, std::span<const Comparison> comparisons) {
    const std::vector<Entry> entries = entriesOf(described.topic, comparisons);
    std::set<std::string_view> processes;
    for (const Entry& entry : entries) {
        processes.insert(entry.difference->process);
    }
    const bool isChip = described.topic == Topic::Chip;
    // Where the rows have different units, people see them as text.
    const bool isMixed = isChip || std::ranges::any_of(entries, [](const Entry& entry) {
                             return entry.difference->metric == Metric::FrameDrops;
                         });
    const Shown asNumber = isMixed ? JsonOnly : Always;
    const Shown asText = isMixed ? Always : JsonOnly;
    const Shown process = isChip ? JsonOnly : processes.size() > 1 ? Always : WhereThereIsRoom;
    Table table{
        .name = described.name,
        .title = described.title,
        .columns = {{"run", "Run", Unit::Id, comparisons.size() > 1 ? Always : JsonOnly},
                    {"process_name", "Process", Unit::Text, process},
                    {"name", "", Unit::Text, JsonOnly},
                    {.key = "label",
                     .title = described.itemTitle,
                     .holds =
                         described.topic == compare::Topic::Kernels ? Holds::KernelName : Holds::Anything},
                    {"metric", "", Unit::Text, JsonOnly},
                    {"figure", "Figure", Unit::Text,
                     described.topic == Topic::Layers || described.topic == Topic::Calls ? JsonOnly : Always},
                    {"unit", "", Unit::Text, JsonOnly},
                    {"base", "Base", Unit::Duration, asNumber},
                    {"other", "Other", Unit::Duration, asNumber},
                    {"base_text", "Base", Unit::Text, asText},
                    {"other_text", "Other", Unit::Text, asText},
                    {"change", "Change", Unit::Fraction},
                    {"noise", "Noise", Unit::Fraction},
                    {"noise_from", "", Unit::Text, JsonOnly},
                    {"verdict", "Verdict"},
                    {"base_count", "Base count", Unit::Count, WhereThereIsRoom},
                    {"other_count", "Other count", Unit::Count, WhereThereIsRoom},
                    {"source", "Source", Unit::Text, WhereThereIsRoom}},
        .whyEmpty = described.whyEmpty,
        .summaryRows = isChip || described.topic == Topic::Frames ? 40U
                       : described.topic == Topic::Calls          ? 5U
                                                                  : 10U};
    std::ranges::transform(entries, std::back_inserter(table.rows), rowOf);
    return table;
}

Table runsTable(std::span<const RunSummary> baselines, std::span<const RunSummary> others) {
    Table table{.name = "runs",
                .title = "Runs",
                .columns = {{"run", "Run", Unit::Id}, {"name", "Name"}},
                .summaryRows = 40};
    for (const RunSummary& baseline : baselines) {
        table.rows.push_back({{std::int64_t{0}, baseline.name}});
    }
    for (std::int64_t run = 1; const RunSummary& other : others) {
        table.rows.push_back({{run++, other.name}});
    }
    table.note =
        baselines.size() > 1
            ? "The base is the mean of the runs numbered 0, and the noise comes from their scatter."
            : "Run 0 is the base. The noise comes from within the runs, and from the 2% by which equal "
              "runs usually scatter. Further baseline runs would measure that scatter.";
    return table;
}

Table problemsTable(const std::vector<Doubt>& doubts) {
    Table table{.name = "problems",
                .title = "Problems",
                .columns = {{"kind", "Kind"}, {"message", "Problem"}},
                .whyEmpty = "No difference is recorded in the runs' conditions, and no record was lost.",
                .isNewsWhenEmpty = true,
                .summaryRows = 0};
    for (const Doubt& doubt : doubts) {
        table.rows.push_back({{doubt.kind, doubt.message}});
    }
    return table;
}

Table gateTable(const Gate& gate, const GateVerdict& verdict) {
    return {.name = "gate",
            .title = "Gate",
            .columns = {{"metric", "Metric"},
                        {"limit", "Limit", Unit::Fraction},
                        {"result", "Result"},
                        {"message", "Why"}},
            .rows = {{{std::string(gate.metric ? traitsOf(*gate.metric).name : kAutoMetric), gate.limit,
                       kResultNames.at(static_cast<std::size_t>(verdict.result)), verdict.message}}},
            .summaryRows = 0};
}

}  // namespace

ComparisonReport buildComparison(std::span<const RunSummary> baselines, std::span<const RunSummary> others,
                                 std::optional<Metric> judged, std::optional<double> limit) {
    ComparisonReport built;
    Report& report = built.report;
    const std::string base =
        baselines.size() > 1 ? fmt::format("the {} baselines", baselines.size()) : baselines.front().name;
    std::vector<Comparison> comparisons;
    for (const RunSummary& other : others) {
        const Comparison& comparison = comparisons.emplace_back(compareRuns(baselines, other));
        std::ranges::move(describeComparison(base, other.name, comparison, judged),
                          std::back_inserter(report.summary));
        std::ranges::copy(comparison.pictures, std::back_inserter(report.pictures));
    }
    for (const TopicTable& described : kTopicTables) {
        report.tables.push_back(topicTable(described, comparisons));
    }
    report.tables.push_back(runsTable(baselines, others));
    std::vector<Doubt> doubts = doubtsAbout(baselines, others);
    if (limit) {
        const Gate gate{judged, *limit};
        const GateVerdict verdict = applyGate(gate, baselines, others, comparisons, doubts);
        built.result = verdict.result;
        report.summary.insert(report.summary.begin(), verdict.message);
        report.tables.push_back(gateTable(gate, verdict));
    } else {
        for (const Doubt& doubt : doubts) {
            report.summary.push_back("Warning: " + doubt.message);
        }
    }
    report.tables.push_back(problemsTable(doubts));
    return built;
}

}  // namespace slicescope
