#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "analysis/features/chip/chip_report.h"
#include "analysis/features/chip/energy.h"
#include "analysis/features/chip/quantities.h"
#include "analysis/features/chip/readings.h"
#include "analysis/model/names.h"
#include "analysis/table/format.h"
#include "collector/events/facts.h"

namespace slicescope {
namespace {

using namespace columns;

std::vector<CounterId> countersInOrder(const Trace& trace) {
    auto ids = allIds<CounterId>(trace.catalog().counters().size());
    std::ranges::stable_sort(ids, {}, [&](CounterId id) {
        const Quantity quantity = trace.catalog().counters()[id].quantity;
        const bool isTotal = quantity == Quantity::TotalPower;
        return std::tuple(trace.samples(id).empty(), isTotal ? Quantity::Power : quantity, !isTotal);
    });
    return ids;
}

Row counterRow(const Scope& scope, CounterId id) {
    const Counter& counter = scope.trace.catalog().counters()[id];
    const QuantityStyle style = styleOf(counter.quantity);
    const auto samples = scope.trace.samples(id).within(scope.range);
    const std::optional<double> mean = meanOf(scope.trace, id, scope.range);
    Cell least;
    Cell most;
    std::optional<Span> peak;
    if (!samples.empty()) {
        const Sample top = std::ranges::max(samples, {}, &Sample::value);
        least = static_cast<double>(std::ranges::min(samples, {}, &Sample::value).value) / style.scale;
        most = static_cast<double>(top.value) / style.scale;
        peak = Span{top.time, top.time + 1};
    }
    return {{counterLabel(counter), std::string(style.key), printable(counter.name),
             mean ? Cell(*mean / style.scale) : Cell(), least, most, std::string(style.unit),
             std::ssize(samples), printable(counter.source), textOrNull(printable(counter.whyUnavailable))},
            kNone,
            peak};
}

std::string explainUnavailable(const Catalog& catalog) {
    std::map<std::string, std::vector<std::string>> byReason;
    for (const Counter& counter : catalog.counters()) {
        if (!counter.whyUnavailable.empty()) {
            byReason[printable(counter.whyUnavailable)].push_back(counterLabel(counter));
        }
    }
    std::string text;
    for (const auto& [reason, labels] : byReason) {
        text += fmt::format("{}Unavailable: {}. {}", text.empty() ? "" : " ", listed(labels), reason);
    }
    return text;
}

/// JSON has milliwatts, and people get watts.
std::optional<std::string> inWatts(const Table& table, const Row& row, std::size_t column) {
    if (table.cell(row, "unit") != Cell("mW")) {
        return std::nullopt;
    }
    if (const auto* milliwatts = std::get_if<double>(&row.cells[column])) {
        // A Jetson's rails draw fractions of a watt.
        return fmt::format("{:.{}f}", *milliwatts / 1000, std::abs(*milliwatts) < 10'000 ? 3 : 1);
    }
    return table.columns[column].key == "unit" ? std::optional<std::string>("W") : std::nullopt;
}

Row energyRow(std::string name, const char* kind, const Energy& energy, std::string source) {
    return {{std::move(name), kind, energy.joules, energy.watts(), energy.covered, "estimated",
             std::move(source)}};
}

void fillCounters(const Scope& scope, Table& table) {
    table.whyEmpty = "Nothing was sampled. A tegrastats log of the same run can be named beside the trace.";
    table.note = explainUnavailable(scope.trace.catalog());
    for (const CounterId id : countersInOrder(scope.trace)) {
        table.rows.push_back(counterRow(scope, id));
    }
}

void fillEnergy(const Scope& scope, Table& table) {
    const std::vector<Counter>& counters = scope.trace.catalog().counters();
    const bool severalSources = std::ranges::any_of(
        counters, [&](const Counter& other) { return other.source != counters[0].source; });
    table.column("sampled_by").shown = severalSources ? Always : WhereThereIsRoom;
    table.whyEmpty = "No power was sampled in this range.";
    table.note = "Estimated from samples of power.";
    if (const auto total = totalEnergy(scope.trace, scope.range)) {
        table.rows.push_back(energyRow("Total", "total", *total, ""));
        table.note += fmt::format(" The total is {}.", describeTotal(scope));
        table.note += describeWakefulness(scope);
    }
    bool negative = false;
    for (const Quantity quantity : {Quantity::TotalPower, Quantity::Power}) {
        for (CounterId id = 0; id < counters.size(); ++id) {
            if (const auto energy = counters[id].quantity == quantity ? energyOf(scope.trace, id, scope.range)
                                                                      : std::nullopt) {
                table.rows.push_back(
                    energyRow(printable(counters[id].name), "rail", *energy, printable(counters[id].source)));
                negative = negative || energy->joules < 0;
            }
        }
    }
    table.note += negative ? " A negative figure is the sensor's error on an idle rail." : "";
}

}  // namespace

const TableSpec kCountersTable{
    .name = "counters",
    .title = "Counters",
    .meaning = "Each sampled load, clock, power or temperature.",
    .columns = {{{"label", "Counter"}, "Its name for people"},
                {{"quantity", "", Text, JsonOnly}, "Such as gpu_load"},
                {{"name", "", Text, JsonOnly}, "Which one, such as VDD_IN"},
                {{"mean", "Mean", Decimal}, "Weighted by time"},
                {{"min", "Min", Decimal}, "The least reading"},
                {{"max", "Max", Decimal}, "The greatest reading"},
                {{"unit", "Unit"}, "Of mean, min and max"},
                {{"samples", "Samples", Count}, "The number of readings"},
                {{"source", "Source"}, "Where the samples come from"},
                {{"why_unavailable", "Why unavailable", Text, WhereThereIsRoom, "–"},
                 "Why it has no samples"}},
    .fill = fillCounters,
    .shownCell = inWatts};

const TableSpec kEnergyTable{
    .name = "energy",
    .title = "Energy",
    .meaning = "The energy of each power rail, and their total.",
    .columns = {{{"name", "Rail"}, "The rail"},
                {{"kind", "", Text, JsonOnly}, "total or rail"},
                {{"energy_j", "Energy", Joules}, "Joules"},
                {{"mean_w", "Mean", Watts}, "The mean power in watts"},
                {{"covered_ns", "Over", Duration}, "The time that samples cover"},
                {{"source", "", Text, JsonOnly}, "How the figures are known"},
                {{"sampled_by", "Source", Text}, "Where the samples come from; empty for the total"}},
    .fill = fillEnergy};

std::string describeTotal(const Scope& scope) {
    std::vector<std::string> names;
    for (const CounterId id : railsOfTotal(scope.trace, scope.range)) {
        const Counter& rail = scope.trace.catalog().counters()[id];
        const std::string name = rail.name.empty() ? counterLabel(rail) : printable(rail.name);
        if (std::ranges::count(names, name) == 0) {
            names.push_back(name);
        }
    }
    return (names.size() > 1 ? "the sum of " : "") + listed(names);
}

std::string describeWakefulness(const Scope& scope) {
    const std::optional<Nanos> delay = scope.trace.catalog().fact(facts::kGpuSleepDelay);
    if (!delay || *delay < 0) {
        return "";
    }
    std::vector<Span> work;
    for (const GpuProcess& gpuProcess : scope.trace.gpuProcesses()) {
        std::ranges::transform(gpuProcess.kernels(), std::back_inserter(work), spanOf<Kernel>);
        std::ranges::transform(gpuProcess.transfers(), std::back_inserter(work), spanOf<Transfer>);
    }
    Nanos awake = 0;
    SpanSet::of(std::move(work)).forEachHole(scope.trace.span(), [&](Span rest) {
        awake +=
            rest.length() > *delay ? Span{rest.start + *delay, rest.end}.clippedTo(scope.range).length() : 0;
    });
    return awake == 0 ? ""
                      : fmt::format(
                            " Recording kept the GPU powered for up to {} in which it might have been "
                            "switched off, so the board may draw less by itself; the trace cannot tell "
                            "how much.",
                            formatDuration(awake));
}

std::optional<double> joulesPerFrame(const Trace& trace, std::span<const Frame> frames) {
    // Samples cannot tell a short frame from the pause after it, so the pauses are shared out too.
    const Span series{frames.front().start, std::ranges::max(frames, {}, &Frame::end).end};
    const std::optional<Energy> total = sampledEnergy(trace, series);
    if (!total) {
        return std::nullopt;
    }
    // What another loop drew between the frames is not theirs.
    if (const auto period = periodOf(frames); period && std::ranges::any_of(frames, &Frame::followsBreak)) {
        return total->watts() * static_cast<double>(*period) / 1e9;
    }
    return total->watts() * static_cast<double>(series.length() - total->paused) / 1e9 /
           static_cast<double>(frames.size());
}

template <>
Feature featureOf<FeatureId::Chip>() {
    const std::vector tables{&kInferencesTable, &kDlaJobsTable, &kEnergyTable, &kCountersTable};
    return {.tables = tables,
            .finders = {{30,
                         {"dla_queueing", "clock_drop", "dla_contention", "bandwidth_contention"},
                         chipFindings}},
            .summaries = {{30, describeChip}},
            .sections = {{80, "chip", "The chip", tables}},
            .tabs = {{.rank = 90,
                      .title = "Ch&ip",
                      .panes = {{&kInferencesTable, "Inferences"},
                                {&kCountersTable, "Counters"},
                                {&kEnergyTable, "Energy"},
                                {&kDlaJobsTable, "DLA jobs"}}}}};
}

}  // namespace slicescope
