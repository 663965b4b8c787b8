#include <fmt/format.h>

#include "analysis/features/sharing/sharing_report.h"
#include "analysis/features/what_if/what_if_report.h"
#include "analysis/model/statistics.h"
#include "analysis/table/format.h"

namespace slicescope {
namespace {

using namespace columns;
using what_if::Estimate;
using what_if::Forecast;
using what_if::Prediction;

Cell partOf(const std::optional<Estimate>& estimate, Nanos Estimate::*part) {
    return estimate ? Cell(*estimate.*part) : Cell();
}

/// As recorded, untraced, predicted, and the two ends of the range.
void addForecast(Row& row, const std::optional<Forecast>& forecast) {
    const Forecast known = forecast.value_or(Forecast{});
    row.cells.insert(row.cells.end(),
                     {forecast ? Cell(known.recorded) : Cell(), cellOf(known.untraced),
                      partOf(known.predicted, &Estimate::likely), partOf(known.predicted, &Estimate::low),
                      partOf(known.predicted, &Estimate::high)});
}

Cell nameCell(const Scope& scope, ProcessId process) {
    return printable(scope.trace.catalog().processes()[process].name);
}

void addPredictions(const Scope& scope, std::span<const Prediction> predictions, Table& table) {
    table.whyEmpty = "No process has GPU work in this range.";
    for (const Prediction& one : predictions) {
        Row& row = table.rows.emplace_back(scope.processRow(
            one.process,
            {nameCell(scope, one.process), one.series != nullptr ? Cell(one.series->name) : Cell(),
             one.series != nullptr ? cellOf(one.series->pace.isPaced) : Cell()}));
        addForecast(row, one.period);
        addForecast(row, one.latency);
        addForecast(row, one.steady);
        row.cells.insert(
            row.cells.end(),
            {cellOf(one.misses), partOf(one.predictedMisses, &Estimate::likely),
             partOf(one.predictedMisses, &Estimate::low), partOf(one.predictedMisses, &Estimate::high),
             one.replayError, one.before ? Cell(one.before->label()) : Cell(),
             one.after ? Cell(one.after->label()) : Cell(), textOrNull(one.whyNot)});
    }
}

void fillReplays(const Scope& scope, Table& table) {
    addPredictions(scope, what_if::predict(scope, {}), table);
}

void fillSuggestions(const Scope& scope, Table& table) {
    table.whyEmpty = "No change that was tried would gain 2%.";
    table.note =
        "Each figure is the period, or for a paced loop the latency, and the option gives its range. The "
        "gains do not add up: give several options to see them together.";
    for (const what_if::Suggestion& one : what_if::suggest(scope)) {
        const Forecast& main = one.prediction.main();
        const char* const measure = &main == &one.prediction.steady                      ? "steady"
                                    : one.prediction.period && !one.prediction.isPaced() ? "period"
                                                                                         : "latency";
        table.rows.push_back(
            scope.processRow(one.prediction.process,
                             {nameCell(scope, one.prediction.process), one.what, one.change.flags(), measure,
                              main.now(), partOf(main.predicted, &Estimate::likely), one.gain()}));
    }
}

std::string describeForecast(const Forecast& forecast) {
    const Estimate& estimate = *forecast.predicted;
    return fmt::format("{} ({} to {}) instead of {}", formatDuration(estimate.likely),
                       formatDuration(estimate.low), formatDuration(estimate.high),
                       formatDuration(forecast.now()));
}

std::string subjectOf(const Prediction& one) {
    return one.series == nullptr || &one.main() == &one.steady
               ? "its steady part"
               : fmt::format("the {} of \"{}\"", one.period && !one.isPaced() ? "period" : "latency",
                             one.series->name);
}

std::string describeReplay(const Prediction& one) {
    const Forecast& main = one.main();
    std::string text = fmt::format("{} is {}", subjectOf(one), formatDuration(main.recorded));
    text += main.untraced
                ? fmt::format(" as recorded, and would be about {} untraced.", formatDuration(*main.untraced))
                : ".";
    return one.before ? text + fmt::format(" The limit is {}.", one.before->label()) : text;
}

std::string describeChange(const Prediction& one) {
    const Forecast& main = one.main();
    const double change = fractionOf(main.predicted->likely, main.now()) - 1;
    std::string text = fmt::format("{} would be {}: {}.", subjectOf(one), describeForecast(main),
                                   std::abs(change) < 0.005
                                       ? "no change"
                                       : formatPercent(std::abs(change)) + (change < 0 ? " less" : " more"));
    if (one.period && one.latency && &main == &*one.period) {
        text += fmt::format(" Its latency would be {}.", describeForecast(*one.latency));
    } else if (one.period) {
        text += one.period->predicted->likely > scaled(one.period->now(), 1.02)
                    ? fmt::format(" It would fall behind its clock, to a period of {}.",
                                  describeForecast(*one.period))
                    : " Its clock would keep the rate as it is.";
    }
    if (one.predictedMisses && one.misses) {
        text += fmt::format(" About {} would miss the deadline, instead of {}.",
                            counted(one.predictedMisses->likely, "frame"), formatCount(*one.misses));
    }
    if (one.before && one.after) {
        text +=
            one.before->side != one.after->side
                ? fmt::format(" The limit would move from {} to {}.", one.before->side, one.after->label())
                : fmt::format(" The limit would still be {}.", one.after->label());
    }
    return text;
}

/// What the model lacks for these processes.
std::vector<std::string> describeLimits(const Scope& scope, std::span<const Prediction> predictions) {
    std::set<std::string> notes;
    for (const Prediction& one : predictions) {
        if (!one.steady.untraced && one.whyNot.empty()) {
            notes.insert(
                "The trace has no calibration of what recording cost, so the figures still include that.");
        }
        if (scope.trace.host(one.process).missingWork().lost > 0 && one.whyNot.empty()) {
            notes.insert("A few launches lack their work, whose time is kept as it was.");
        }
    }
    for (GpuProcessId id = 0; id < scope.trace.gpuProcesses().size(); ++id) {
        if (sharingOf(scope).of(id).group != id) {
            notes.insert(
                "How processes under MPS slow each other is not modelled: their kernels keep their times.");
        }
    }
    return {notes.begin(), notes.end()};
}

Table emptyTableOf(const TableSpec& spec) { return {spec.name, spec.title, columnsOf(spec.columns)}; }

}  // namespace

const TableSpec kPredictionsTable{
    .name = "predictions",
    .title = "Predictions",
    .meaning =
        "For each process's main loop, what `what-if` foresees. With no change, as in a report, it is the "
        "model's replay of the trace. Every prediction is null if `why_not` is not.",
    .columns = ofProcess({
        {{"name", "Name"}, "The process's name", NeverNull},
        {{"frame", "", Text, JsonOnly}, "The series of frames; null if it has none"},
        {{"paced", "", Text, JsonOnly}, "As in frames", YesOrNo},
        {{"period_ns", "Period", Duration, Always, "–"}, "As recorded"},
        {{"untraced_period_ns", "Untraced", Duration, Always, "–"},
         "With the tracer's cost taken out; null if the trace has no calibration"},
        {{"predicted_period_ns", "Predicted", Duration, Always, "–"},
         "After the change, and untraced if that is known"},
        {{"low_ns", "From", Duration, Always, "–"}, "The lower end of its range"},
        {{"high_ns", "To", Duration, Always, "–"}, "The upper end"},
        {{"p50_ns", "Latency", Duration, WhereThereIsRoom, "–"}, "The median latency, as recorded"},
        {{"untraced_p50_ns", "", Duration, JsonOnly}, "With the tracer's cost taken out"},
        {{"predicted_p50_ns", "Then", Duration, WhereThereIsRoom, "–"}, "After the change"},
        {{"low_p50_ns", "", Duration, JsonOnly}, "The lower end of its range"},
        {{"high_p50_ns", "", Duration, JsonOnly}, "The upper end"},
        {{"steady_ns", "", Duration, JsonOnly},
         "The length of the steady part, which a process with no frames has too",
         NeverNull},
        {{"untraced_steady_ns", "", Duration, JsonOnly}, "With the tracer's cost taken out"},
        {{"predicted_steady_ns", "", Duration, JsonOnly}, "The same work after the change"},
        {{"low_steady_ns", "", Duration, JsonOnly}, "The lower end of its range"},
        {{"high_steady_ns", "", Duration, JsonOnly}, "The upper end"},
        {{"deadline_misses", "", Count, JsonOnly}, "As recorded; null without a deadline"},
        {{"predicted_deadline_misses", "", Count, JsonOnly}, "Of as many frames after the change"},
        {{"low_deadline_misses", "", Count, JsonOnly}, "The lower end of its range"},
        {{"high_deadline_misses", "", Count, JsonOnly}, "The upper end"},
        {{"replay_error", "Replay error", Fraction},
         "How far the unchanged model is from the recorded period, or for a paced loop from the mean latency",
         NeverNull},
        {{"bottleneck", "", Text, JsonOnly}, "What most of the critical path goes to"},
        {{"predicted_bottleneck", "", Text, JsonOnly}, "The same after the change; null with no change"},
        {{"why_not", "", Text, JsonOnly}, "Why nothing can be predicted; otherwise null"},
    }),
    .fill = fillReplays,
    .isUsual = false,
    .layout = Layout::NamesItsProcess};

const TableSpec kSuggestionsTable{
    .name = "suggestions",
    .title = "What would gain most",
    .meaning =
        "The changes that the model tried, and that would gain at least 2%, for up to eight of the busiest "
        "processes. The greatest gain comes first.",
    .columns = ofProcess({
        {{"name", "", Text, JsonOnly}, "The process's name", NeverNull},
        {{"change", "Change", Text, WhereThereIsRoom}, "What to do", NeverNull},
        {{"options", "Option"}, "The options of `what-if` that ask about it", NeverNull},
        {{"measure", "", Text, JsonOnly},
         "What the next two are",
         NeverNull,
         {"period", "latency", "steady"}},
        {{"now_ns", "Now", Duration}, "That figure with no change, and untraced if that is known", NeverNull},
        {{"predicted_ns", "Then", Duration}, "That figure after the change", NeverNull},
        {{"gain", "Gain", Fraction}, "By how much it would fall", NeverNull},
    }),
    .fill = fillSuggestions,
    .isUsual = false};

std::string describePrediction(const Scope& scope, const Prediction& prediction, bool isReplay) {
    const std::string who = scope.trace.processLabel(prediction.process);
    if (!prediction.whyNot.empty()) {
        return fmt::format("Nothing can be predicted for {}. {}", who, prediction.whyNot);
    }
    return fmt::format("In {}, {} The replay's error is {}.", who,
                       isReplay ? describeReplay(prediction) : describeChange(prediction),
                       formatPercent(prediction.replayError));
}

Report reportOnChange(const Scope& scope, const what_if::Change& change) {
    const what_if::Plan plan = what_if::planOf(scope, change);
    const std::vector<Prediction> predictions = what_if::predict(scope, plan);
    Report report{.tables = {emptyTableOf(kPredictionsTable), emptyTableOf(kSuggestionsTable)}};
    addPredictions(scope, predictions, report.tables.front());
    if (change.empty()) {
        fillSuggestions(scope, report.tables.back());
    }
    for (const Prediction& prediction : predictions) {
        report.summary.push_back(describePrediction(scope, prediction, change.empty()));
    }
    std::vector<std::string> notes = plan.notes;
    std::ranges::move(describeLimits(scope, predictions), std::back_inserter(notes));
    if (!notes.empty()) {
        report.summary.push_back(fmt::format("{}", fmt::join(notes, " ")));
    }
    if (predictions.empty()) {
        report.summary.push_back(report.tables.front().whyEmpty);
    } else if (change.empty() && report.tables.back().rows.empty()) {
        report.summary.push_back(report.tables.back().whyEmpty);
    }
    return report;
}

}  // namespace slicescope
