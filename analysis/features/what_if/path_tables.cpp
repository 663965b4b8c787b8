#include "analysis/features/findings/costs.h"
#include "analysis/features/stalls/stall_report.h"
#include "analysis/features/what_if/what_if_report.h"
#include "analysis/model/statistics.h"
#include "analysis/table/format.h"

namespace slicescope {
namespace {

using namespace columns;
using namespace what_if;

constexpr const char* kNoPath = "A critical path needs GPU work, and the calls of CUDA that issued it.";

bool hasPath(const Scope& scope, ProcessId process) {
    return scope.shows(process) && !scope.trace.host(process).calls().empty() &&
           !seriesIn(samplesOf(scope, process), process).empty();
}

void addPath(const Scope& scope, ProcessId process, Table& table) {
    const Samples& samples = samplesOf(scope, process);
    const FrameSeries* const series = seriesIn(samples, process).front();
    std::map<Subject, std::vector<Nanos>> slacks;
    std::int64_t periods = 0;
    for (const Model& model : samples.models) {
        if (const Loop* const loop = loopOf(model, process, series)) {
            periods += std::max<std::int64_t>(1, std::ssize(loop->laps) - 1);
            for (const auto& [subject, some] : slacksOf(scope, model, process, *loop)) {
                slacks[subject].insert(slacks[subject].end(), some.begin(), some.end());
            }
        }
    }
    std::vector<PathTotal> totals = totalsOf(recordedPathsOf(scope, process));
    std::set<Subject> onPath;
    Nanos whole = 0;
    for (const PathTotal& total : totals) {
        whole += total.time;
        onPath.insert(total.subject);
    }
    for (const auto& [subject, some] : slacks) {
        if (!onPath.contains(subject)) {
            totals.push_back({subject});
        }
    }
    std::vector<KernelName> names;
    names.reserve(totals.size());
    for (const PathTotal& total : totals) {
        names.push_back({total.subject.label(), printable(total.subject.name)});
    }
    const std::vector<std::string> marks = markNamesakes(names);
    const double scale = samples.isWhole ? 1 : fractionOf(recordedTimeOf(scope, process), whole);
    for (std::size_t index = 0; index < totals.size(); ++index) {
        const auto& [subject, time, longest] = totals[index];
        const auto slack = slacks.find(subject);
        const Cell by = subject.by == HostName::None
                            ? Cell()
                            : Cell(subject.by == HostName::Range ? "range" : "function");
        table.rows.push_back(
            scope.processRow(process,
                             {names[index].brief + (subject.kind == PathKind::Kernel ? marks[index] : ""),
                              fractionOf(time, whole), series != nullptr ? Cell(time / periods) : Cell(),
                              slack != slacks.end() ? Cell(quantile(slack->second, 0.5)) : Cell(),
                              std::string(nameOf(subject.kind)),

                              names[index].full, by, scaled(time, scale)},
                             time > 0 ? std::optional(longest) : std::nullopt));
    }
}

void fillCriticalPath(const Scope& scope, Table& table) {
    table.whyEmpty = kNoPath;
    table.summaryRows = 5;
    table.note = "Only what lies on this path can shorten a frame. The command what-if tells by how much.";
    for (ProcessId process = 0; process < scope.trace.catalog().processes().size(); ++process) {
        if (hasPath(scope, process)) {
            addPath(scope, process, table);
        }
    }
    std::ranges::stable_sort(table.rows, std::greater(),
                             [&](const Row& row) { return std::get<double>(table.cell(row, "share")); });
}

void addFrames(const Scope& scope, ProcessId process, const Loop& loop, const CriticalPath& path,
               Table& table) {
    for (std::size_t index = 1; index < loop.laps.size(); ++index) {
        const Frame& frame = *loop.laps[index].frame;
        const Span period{loop.laps[index - 1].frame->end, frame.end};
        if (scope.trace.host(process).pausedOnGpu().coverage(period) > 0) {
            continue;
        }
        std::array<Nanos, kPathKinds> parts{};
        std::map<std::uint32_t, Nanos> bySubject;
        for (const PathStep& step : touching(std::span(path.steps), period)) {
            parts.at(static_cast<std::size_t>(path.subjects[step.subject].kind)) +=
                spanOf(step).clippedTo(period).length();
            bySubject[step.subject] +=
                path.subjects[step.subject].name != kClockName ? spanOf(step).clippedTo(period).length() : 0;
        }
        if (const auto most =
                std::ranges::max_element(bySubject, {}, [](const auto& entry) { return entry.second; });
            most != bySubject.end()) {
            table.rows.push_back(scope.processRow(
                process,
                {loop.series->name, &frame - loop.series->frames.data(), period.start, parts[0], parts[1],
                 parts[2], parts[3], parts[4], path.subjects[most->first].label(), most->second},
                period));
        }
    }
}

void fillFramePaths(const Scope& scope, Table& table) {
    table.whyEmpty = "No frames were found, or the trace lacks the calls of CUDA.";
    for (ProcessId process = 0; process < scope.trace.catalog().processes().size(); ++process) {
        const FrameSeries* const series =
            hasPath(scope, process) ? seriesIn(samplesOf(scope, process), process).front() : nullptr;
        for (const Model& model :
             series != nullptr ? std::span(samplesOf(scope, process).models) : std::span<const Model>()) {
            if (const Loop* const loop = loopOf(model, process, series)) {
                addFrames(scope, process, *loop,
                          criticalPathOf(scope, model, model.times, model.recorded, process, *loop), table);
                table.note = samplesOf(scope, process).isWhole
                                 ? table.note
                                 : "These are samples of a long trace. --from and --to choose other frames.";
            }
        }
    }
}

}  // namespace

const TableSpec kCriticalPathTable{
    .name = "critical_path",
    .title = "Critical path",
    .meaning =
        "The chain of work, calls and host time that decided when the frames of each process's main loop "
        "ended, or with no frames, its steady part. What lies beside it has a share of 0. Of a long trace, "
        "it is estimated from samples.",
    .columns = ofProcess({
        {{"name", "Name"},
         "A kernel's short name, a copy's direction, a call, or the host's innermost range or function",
         NeverNull},
        {{"share", "Share", Fraction}, "Its share of the period", NeverNull},
        {{"frame_ns", "A frame", Duration, Always, "–"},
         "Its time on the path for each frame; null with no frames"},
        {{"slack_ns", "Slack", Duration, Always, "–"},
         "The median of how much longer one instance could have taken without making any frame end later"},
        {{"kind", "Kind"},
         "What it is. A rival's time is that for which other processes had the GPU",
         NeverNull,
         {"kernel", "copy", "host", "call", "rival"}},
        {{"full_name", "", Text, JsonOnly}, "The same with a kernel's whole name", NeverNull},
        {{"named_by", "", Text, JsonOnly},
         "What the name of a host's time is",
         MayBeNull,
         {"range", "function"}},
        {{"ns", "Total", Duration, WhereThereIsRoom}, "All of its time on the path", NeverNull},
    }),
    .fill = fillCriticalPath};

const TableSpec kFramePathsTable{
    .name = "frame_paths",
    .title = "Critical path of each frame",
    .meaning =
        "The critical path from the end of each frame's predecessor to its own, in five parts that add up to "
        "its period.",
    .columns = ofProcess({
        {{"name", "Frame"}, "The series", NeverNull},
        {{"index", "No.", Id}, "As in frame_times", NeverNull},
        {{"start_ns", "", Time, JsonOnly}, "The end of the frame before", NeverNull},
        {{"kernel_ns", "Kernels", Duration}, "In kernels", NeverNull},
        {{"copy_ns", "Copies", Duration}, "In copies and memsets", NeverNull},
        {{"host_ns", "Host", Duration}, "Outside CUDA, or waiting for its clock", NeverNull},
        {{"call_ns", "Calls", Duration}, "In calls of CUDA", NeverNull},
        {{"rival_ns", "Rivals", Duration}, "Waiting for its turn", NeverNull},
        {{"largest", "Largest part"}, "What had most of it, other than its clock", NeverNull},
        {{"largest_ns", "", Duration, JsonOnly}, "The time of that", NeverNull},
    }),
    .fill = fillFramePaths,
    .isUsual = false};

template <>
Feature featureOf<FeatureId::WhatIf>() {
    return {.tables = {&kCriticalPathTable, &kFramePathsTable, &kPredictionsTable, &kSuggestionsTable},
            .sections = {{33, "path", "Critical path", {&kCriticalPathTable}}},
            .tabs = {{.rank = 100,
                      .title = "&What if",
                      .panes = {{&kCriticalPathTable, "Critical path"},
                                {&kSuggestionsTable, "Greatest gains"},
                                {&kFramePathsTable, "Each frame"}},
                      .figureWidth = 60,
                      .hasPredictions = true}}};
}

}  // namespace slicescope
