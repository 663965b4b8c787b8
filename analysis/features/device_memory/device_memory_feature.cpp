#include <fmt/format.h>

#include "analysis/features/device_memory/device_use.h"
#include "analysis/features/device_memory/memory_growth.h"
#include "analysis/table/format.h"

namespace slicescope {
namespace {

using namespace columns;
using Level = DeviceUse::Level;

constexpr const char* kNoDeviceMemory =
    "The trace has no allocation on a GPU. They come from a recording without --light, from nsys profile "
    "--cuda-memory-usage=true, and from the PyTorch profiler with profile_memory=True.";

Row rowOfUse(const Scope& scope, const DeviceUse& use, std::initializer_list<Cell> cells,
             std::optional<Nanos> time) {
    Row row = scope.processRow(use.process, {use.gpu != kNone ? Cell(std::int64_t{use.gpu}) : Cell()});
    row.cells.insert(row.cells.end(), cells);
    if (time) {
        row.evidence = Span{*time, *time + 1};
    }
    return row;
}

/// Allocations may lie before the trace's first call or after its last.
Nanos shownTime(const Trace& trace, Span range, Nanos time) {
    const Span within = range.clippedTo(trace.span());
    return std::clamp(time, within.start, within.end);
}

void showGpuIfSeveral(const Scope& scope, Table& table) {
    table.whyEmpty = kNoDeviceMemory;
    if (scope.trace.catalog().gpus().size() > 1) {
        table.column("gpu") = {"gpu", "GPU", Id};
    }
}

std::string noteOnSource(const Scope& scope) {
    const std::optional<ImportSource> source = scope.trace.catalog().fact(facts::kImportedFrom);
    const bool knowsEarlier =
        std::ranges::any_of(deviceUsesOf(scope), [](const DeviceUse& use) { return use.opening > 0; });
    return std::string(
               source == ImportSource::Torch
                   ? "This is PyTorch's cache, in which the tensors are used and the rest is reserved."
                   : "This is what was asked of CUDA, so a framework's whole cache counts as used. The "
                     "context "
                     "and its code take more.") +
           (source && !knowsEarlier
                ? " The file lacks whatever was allocated before its start, and never freed."
                : "");
}

void fillPeaks(const Scope& scope, Table& table) {
    showGpuIfSeveral(scope, table);
    table.note = noteOnSource(scope);
    for (const DeviceUse& use : deviceUsesOf(scope)) {
        const auto levels = use.levelsIn(scope.range);
        const Level& peak = peakOf(levels);
        const Nanos at = shownTime(scope.trace, scope.range, peak.start);
        table.rows.push_back(rowOfUse(scope, use,
                                      {peak.held, at, std::ranges::max(levels, {}, &Level::used).used,
                                       levels.front().held, levels.back().held},
                                      at));
    }
}

void fillSites(const Scope& scope, Table& table) {
    showGpuIfSeveral(scope, table);
    table.summaryRows = 5;
    for (const DeviceUse& use : deviceUsesOf(scope)) {
        const auto levels = use.levelsIn(scope.range);
        for (const SiteUse& site :
             findSites(scope, use, scope.range, {peakOf(levels).start, levels.back().start})) {
            const bool isFunction = !site.library.empty();
            table.rows.push_back(
                rowOfUse(scope, use,
                         {textOrNull(isFunction ? shortKernelName(site.site) : site.site),
                          textOrNull(site.library), textOrNull(site.range), site.bytes[0], site.bytes[1],
                          site.allocations, site.allocated, isFunction ? Cell(site.site) : Cell()},
                         site.example));
        }
    }
    std::ranges::stable_sort(table.rows, std::greater(), [&](const Row& row) {
        return std::pair(std::get<std::int64_t>(table.cell(row, "peak_bytes")),
                         std::get<std::int64_t>(table.cell(row, "allocated_bytes")));
    });
    for (const char* key : {"site", "library", "range"}) {
        if (std::ranges::all_of(table.rows, [&](const Row& row) { return table.cell(row, key) == Cell(); })) {
            table.column(key).shown = JsonOnly;
        }
    }
}

/// Of each of so many equal stretches of time, the highest level and the last.
std::vector<Level> thinned(const Trace& trace, const DeviceUse& use, Span range) {
    constexpr Nanos kStretches = 250;
    const Span within = range.clippedTo(trace.span());
    const Nanos length = within.length() / kStretches + 1;
    std::vector<Level> kept;
    for (auto rest = use.levelsIn(range); !rest.empty();) {
        const Nanos start = shownTime(trace, range, rest.front().start);
        const Nanos end = start + length - (start - within.start) % length;
        const auto part = kept.empty() ? rest.first(1) : end > within.end ? rest : startingBefore(rest, end);
        kept.push_back(peakOf(part));
        if (kept.back().start != part.back().start) {
            kept.push_back(part.back());
        }
        rest = rest.subspan(part.size());
    }
    for (Level& level : kept) {
        level.start = shownTime(trace, range, level.start);
    }
    return kept;
}

void fillLevels(const Scope& scope, Table& table) {
    showGpuIfSeveral(scope, table);
    for (const DeviceUse& use : deviceUsesOf(scope)) {
        for (const Level& level : thinned(scope.trace, use, scope.range)) {
            table.rows.push_back(rowOfUse(scope, use, {level.start, level.used, level.held}, level.start));
        }
    }
}

const TableSpec kPeaksTable{
    .name = "device_memory_peaks",
    .title = "Device memory",
    .meaning =
        "What each process held of each GPU's memory: its allocations, and what pools keep in reserve.",
    .columns = ofGpuProcess(
        {{{"peak_bytes", "Peak", Bytes}, "The most that it held", NeverNull},
         {{"peak_at_ns", "At", Time}, "When that was", NeverNull},
         {{"peak_used_bytes", "Most used", Bytes}, "The most in live allocations, at any time", NeverNull},
         {{"start_bytes", "At first", Bytes}, "What it held at the start", NeverNull},
         {{"live_bytes", "At last", Bytes}, "What it held at the end", NeverNull}}),
    .fill = fillPeaks,
    .htmlBytes = 5'000};

const TableSpec kSitesTable{
    .name = "device_memory",
    .title = "Device memory by site",
    .meaning = "Allocations on a GPU, summed by where they were made. A process's rows add up to its peak.",
    .columns = ofGpuProcess(
        {{{"site", "Site", Text, Always, "-"},
          "The function that called CUDA; or, in brackets, what was there before the recording, or is unused "
          "in pools"},
         {{"library", "Library", Text, Always, "-"}, "The file that holds that function"},
         {{"range", "Range", Text, Always, "-"}, "The range or the operator within which it did"},
         {{"peak_bytes", "At peak", Bytes}, "What was live of it at the process's peak", NeverNull},
         {{"live_bytes", "At last", Bytes}, "What was live of it at the end", NeverNull},
         {{"allocations", "Count", Count}, "How many allocations it made", NeverNull},
         {{"allocated_bytes", "Allocated", Bytes, WhereThereIsRoom}, "Their sum, freed or not", NeverNull},
         {{"function", "Full name", Text, WhereThereIsRoom, "-"}, "The site's full name"}}),
    .fill = fillSites,
    .htmlBytes = 12'000};

const TableSpec kLevelsTable{
    .name = "device_memory_use",
    .title = "Device memory over time",
    .meaning =
        "What each process held from a time on. Each 250th of the range keeps its highest level and its "
        "last.",
    .columns = ofGpuProcess({{{"time_ns", "From", Time}, "When it came to this level", NeverNull},
                             {{"used_bytes", "Used", Bytes}, "In live allocations", NeverNull},
                             {{"held_bytes", "Held", Bytes}, "With what pools keep in reserve", NeverNull}}),
    .fill = fillLevels,
    .isUsual = false};

ChartSeries stepsOf(const Trace& trace, const std::vector<Level>& levels, Nanos end,
                    std::int64_t Level::*bytes) {
    constexpr double kMebibyte = 1 << 20;
    ChartSeries series;
    for (std::size_t index = 0; index < levels.size(); ++index) {
        const Span span{levels[index].start, index + 1 < levels.size() ? levels[index + 1].start : end};
        for (const Nanos time : {span.start, span.end}) {
            series.points.push_back({milliseconds(time - trace.span().start),
                                     static_cast<double>(levels[index].*bytes) / kMebibyte, span});
        }
    }
    return series;
}

std::vector<Chart> useCharts(const Analysis& analysis, Span range, const Report& report) {
    const Trace& trace = analysis.trace;
    std::vector<Chart> charts;
    for (const DeviceUse& use : deviceUsesOf(analysis)) {
        const std::vector<Level> levels = thinned(trace, use, range);
        const Nanos end = range.clippedTo(trace.span()).end;
        Chart chart{.title = "Device memory of " + trace.processLabel(use.process) +
                             (use.gpu != kNone && trace.catalog().gpus().size() > 1
                                  ? fmt::format(" on GPU {}", use.gpu)
                                  : ""),
                    .caption = fmt::format("It held at most {}.", formatBytes(peakOf(levels).held)),
                    .xTitle = "Time (ms)",
                    .yTitle = "MiB"};
        chart.series.push_back(stepsOf(trace, levels, end, &Level::used));
        chart.series.back().name = "In allocations";
        if (std::ranges::any_of(levels, [](const Level& level) { return level.held > level.used; })) {
            chart.series.push_back(stepsOf(trace, levels, end, &Level::held));
            chart.series.back().name = "With the pools' reserve";
            chart.series.back().style = ChartSeries::Style::Reference;
        }
        for (ChartSeries& series : chart.series) {
            series.process = use.process;
        }
        charts.push_back(std::move(chart));
    }
    return ofListedProcesses(std::move(charts), report, {&kPeaksTable});
}

}  // namespace

template <>
Feature featureOf<FeatureId::DeviceMemory>() {
    return {.tables = {&kPeaksTable, &kSitesTable, &kLevelsTable},
            .finders = {{70, {"memory_growth"}, findMemoryGrowth}},
            .sections = {{58,
                          "device-memory",
                          "Device memory",
                          {&kPeaksTable, &kSitesTable},
                          {.charts = useCharts},
                          30'000}},
            .tabs = {{.rank = 71,
                      .title = "&Memory",
                      .panes = {{&kSitesTable, "Device memory"},
                                {&kPeaksTable, "Its peaks"},
                                {&kLevelsTable, "Its use"}},
                      .figures = {.charts = useCharts},
                      .chartsName = "device_use"}}};
}

}  // namespace slicescope
