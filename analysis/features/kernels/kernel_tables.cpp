#include <fmt/format.h>

#include <unordered_map>

#include "analysis/features/kernels/footprint.h"
#include "analysis/features/kernels/kernel_report.h"
#include "analysis/features/kernels/kernel_totals.h"
#include "analysis/features/sharing/overlaps.h"
#include "analysis/features/sharing/sharing_report.h"
#include "analysis/model/names.h"
#include "analysis/table/format.h"
#include "analysis/table/instances.h"
#include "analysis/table/longest.h"

namespace slicescope {
namespace {

using namespace columns;

std::string shapeText(const std::array<std::int32_t, 3>& shape) {
    return fmt::format("{}", fmt::join(shape, "×"));
}

std::vector<ProcessId> hookedProcesses(const Scope& scope) {
    std::set<ProcessId> hooked;
    for (const GpuProcessId id : allIds<GpuProcessId>(scope.trace.gpuProcesses().size())) {
        if (scope.shows(id) && scope.trace.hasEstimatedTimes(scope.trace.processOf(id))) {
            hooked.insert(scope.trace.processOf(id));
        }
    }
    return {hooked.begin(), hooked.end()};
}

std::vector<std::string> describeTracer(const Scope& scope) {
    const std::vector<ProcessId> hooked = hookedProcesses(scope);
    if (hooked.empty()) {
        return {};
    }
    const Catalog& catalog = scope.trace.catalog();
    const std::optional<Nanos> cost = catalog.fact(hooked.front(), facts::kEventCost);
    return {fmt::format(
        "The kernel and copy times of {} are estimated from CUDA events{}. The tracer was hooks, because {}.",
        hooked.size() == 1 ? scope.trace.processLabel(hooked.front())
                           : counted(std::ssize(hooked), "process", "processes"),
        cost ? ", each of which took the GPU about " + formatDuration(*cost) : "",
        printable(catalog.fact(hooked.front(), facts::kTracerReason)))};
}

void fillKernels(const Scope& scope, Table& table) {
    table.whyEmpty = "No kernel starts in this range.";
    table.note = withheldNote(scope);
    if (!hookedProcesses(scope).empty()) {
        table.note += std::string(table.note.empty() ? "" : " ") + "Times that hooks recorded are estimates.";
    }
    for (const KernelTotal& sum : totalKernels(scope.trace, sharingOf(scope), scope.range)) {
        const GpuProcess& gpuProcess = scope.trace.gpuProcess(sum.gpuProcess);
        const std::string& name = scope.trace.catalog().text(sum.name);
        table.rows.push_back(scope.gpuProcessRow(
            gpuProcess,
            {shortKernelName(name), sum.count, sum.total, onGpuCell(scope, sum.gpuProcess, sum.onGpu),
             sum.preempted, sum.p50, sum.p99, sum.longest.length(), printable(name),
             scope.trace.hasEstimatedTimes(gpuProcess.process()) ? "estimated" : "measured"},
            sum.longest));
    }
}

Instances launchesOf(const Scope& scope, const Table& table, const Row& row) {
    const Trace& trace = scope.trace;
    const std::vector<GpuProcessId> ids = allIds<GpuProcessId>(trace.gpuProcesses().size());
    const GpuProcessId id = *std::ranges::find_if(ids, [&](GpuProcessId one) {
        return trace.processOf(one) == row.process &&
               table.cell(row, "gpu") == Cell(std::int64_t{trace.gpuOf(one)});
    });
    Occurrences found{row.process, std::get<std::string>(table.cell(row, "short_name")), "launches"};
    std::unordered_map<StringId, bool> isNamed;
    std::vector<const Kernel*> kernels;
    for (const Kernel& kernel : startingIn(trace.gpuProcess(id).kernels(), scope.range)) {
        const auto [known, isNew] = isNamed.try_emplace(trace.launchOf(kernel).name);
        if (isNew) {
            known->second = table.cell(row, "name") == Cell(trace.printableText(known->first));
        }
        if (known->second) {
            kernels.push_back(&kernel);
            found.spans.push_back(spanOf(kernel));
        }
    }
    found.columns = {
        {.key = "on_gpu_ns",
         .title = "On GPU",
         .unit = Unit::Duration,
         .meaning = "Its time without that for which it was switched out"},
        {.key = "grid", .title = "Grid", .shown = WhereThereIsRoom, .meaning = "Blocks in x, y and z"},
        {.key = "stream",
         .title = "Stream",
         .unit = Unit::Id,
         .shown = WhereThereIsRoom,
         .meaning = "The number of its stream"}};
    const SpanSet& held = sharingOf(scope).of(id).held;
    found.cellsOf = [&](std::size_t index) -> std::vector<Cell> {
        const Kernel& kernel = *kernels[index];
        return {onGpuCell(scope, id, held.coverage(spanOf(kernel))), shapeText(trace.launchOf(kernel).grid),
                std::int64_t{trace.catalog().streams()[kernel.stream].number}};
    };
    return instancesOf(found);
}

void fillOverlaps(const Scope& scope, Table& table) {
    table.whyEmpty = "No two kernels overlap in this range.";
    const auto nameAt = [&](KernelRef ref) {
        const Kernel& kernel = scope.trace.gpuProcess(ref.gpuProcess).kernels()[ref.kernel];
        return shortKernelName(scope.trace.catalog().text(scope.trace.launchOf(kernel).name));
    };
    const Overlaps overlaps = listOverlaps(scope.trace, sharingOf(scope), scope.range, kMostListed);
    for (const Overlap& overlap : overlaps.longest) {
        const auto [process, pid] = scope.identify(overlap.second.gpuProcess);
        table.rows.push_back(scope.processRow(
            scope.trace.processOf(overlap.first.gpuProcess),
            {nameAt(overlap.first), process, pid, nameAt(overlap.second),
             overlap.concurrent ? "concurrent" : "interleaved", overlap.span.start, overlap.span.length()},
            overlap.span));
        table.rows.back().concernsShownProcess = scope.shows(overlap.second.gpuProcess);
    }
    table.note = longestNote(overlaps.count, "overlap");
    const auto isShown = [&](const Row& row) { return scope.showsRow(row); };
    if (!table.note.empty() && !std::ranges::all_of(table.rows, isShown)) {
        table.note += " Those between processes that --pid leaves out are not listed.";
    }
}

void fillFootprints(const Scope& scope, Table& table) {
    table.whyEmpty = "No kernel starts in this range.";
    table.note =
        "Derived from each launch's shape and the GPU's limits. CUPTI does not say on which SMs a kernel "
        "ran.";
    if (const std::string withheld = withheldNote(scope); !withheld.empty()) {
        table.note += " " + withheld;
    }
    for (const ShapeTotal& sum : totalShapes(scope.trace, sharingOf(scope), scope.range)) {
        const GpuProcess& gpuProcess = scope.trace.gpuProcess(sum.gpuProcess);
        const Footprint fit = footprintOf(sum.launch, scope.trace.catalog().gpus()[gpuProcess.gpu()]);
        const auto ifKnown = [&](Cell cell) { return fit.known ? std::move(cell) : Cell(); };
        const std::string& name = scope.trace.catalog().text(sum.launch.name);
        table.rows.push_back(scope.gpuProcessRow(
            gpuProcess,
            {shortKernelName(name), onGpuCell(scope, sum.gpuProcess, sum.onGpu), sum.count,
             shapeText(sum.launch.grid), shapeText(sum.launch.block), "derived", ifKnown(fit.blocksPerSm),
             ifKnown(std::string(fit.limitedBy)), ifKnown(fit.occupancy), ifKnown(fit.smsReached),
             ifKnown(fit.smsFilled), ifKnown(fit.waves), printable(name)},
            sum.example));
    }
}

}  // namespace

const TableSpec kKernelsTable{
    .name = "kernels",
    .title = "Kernels",
    .meaning = "Kernels, summed by name.",
    .columns = ofGpuProcess(
        {{{"short_name", "Kernel", Text, Always, {}, Holds::KernelName},
          "The kernel's name without scopes, templates and parameters",
          NeverNull},
         {{"count", "Count", Count}, "How many there were", NeverNull},
         {{"total_ns", "Total", Duration}, "The plain sum of end minus start", NeverNull},
         {{"on_gpu_ns", "On GPU", Duration}, "Kernel time within the process's stays"},
         {{"preempted", "Preempted", Count, WhereThereIsRoom}, "How many were switched out at least once"},
         {{"p50_ns", "Median", Duration}, "The median"},
         {{"p99_ns", "p99", Duration, WhereThereIsRoom}, "The 99th percentile"},
         {{"max_ns", "Max", Duration}, "The longest"},
         {{"name", "Full name", Text, WhereThereIsRoom}, "The full name", NeverNull},
         {{"source", "", Text, JsonOnly},
          "How the durations are known: hooks estimate them",
          NeverNull,
          {"measured", "estimated"}}}),
    .fill = fillKernels,
    .htmlBytes = 120'000,
    .instances = launchesOf};

const TableSpec kOverlapsTable{
    .name = "overlaps",
    .title = "Overlaps",
    .meaning = "The 5,000 longest overlaps of two kernels.",
    .columns = ofProcess({{{"kernel", "Kernel"}, "One kernel's short name"},
                          {{"other_process", "", Id, JsonOnly}, "The other kernel's process"},
                          {{"other_pid", "With PID", Id}, "Its pid"},
                          {{"other_kernel", "With kernel"}, "The other's short name"},
                          {{"kind", "Kind"}, "concurrent or interleaved"},
                          {{"start_ns", "At", Time, WhereThereIsRoom}, "When it began"},
                          {{"duration_ns", "For", Duration}, "How long it lasted"}}),
    .fill = fillOverlaps,
    .isUsual = false};

const TableSpec kFootprintsTable{
    .name = "footprints",
    .title = "SM footprint",
    .meaning = "How each launch shape fits the GPU's SMs.",
    .columns = ofGpuProcess(
        {{{"short_name", "Kernel", Text, Always, {}, Holds::KernelName},
          "The kernel's name without scopes, templates and parameters"},
         {{"on_gpu_ns", "On GPU", Duration}, "Kernel time within the process's stays"},
         {{"count", "Count", Count, WhereThereIsRoom}, "How many there were"},
         {{"grid", "Grid", Text, WhereThereIsRoom}, "Blocks in x, y and z"},
         {{"block", "Block", Text, WhereThereIsRoom}, "Threads in x, y and z"},
         {{"source", "", Text, JsonOnly}, "How the figures are known"},
         {{"blocks_per_sm", "Blocks per SM", Count, WhereThereIsRoom}, "How many blocks fit on one SM"},
         {{"limited_by", "Limited by", Text, WhereThereIsRoom}, "The resource that sets that"},
         {{"occupancy", "Occupancy", Fraction}, "The fraction of an SM's warps in use"},
         {{"sms_reached", "SMs", Count}, "SMs that get a block"},
         {{"sms_filled", "Filled", Decimal}, "SMs that its blocks would fill"},
         {{"waves", "Waves", Decimal}, "How many times its blocks fill the GPU"},
         {{"name", "Full name", Text, WhereThereIsRoom}, "The full name"}}),
    .fill = fillFootprints,
    .isUsual = false};

template <>
Feature featureOf<FeatureId::Kernels>() {
    return {.tables = {&kKernelsTable, &kOverlapsTable, &kFootprintsTable},
            .summaries = {{60, describeTracer}},
            .sections = {{50, "kernels", "Kernels", {&kKernelsTable}}},
            .tabs = {{20,
                      "&Kernels",
                      {{&kKernelsTable, "By name"},
                       {&kOverlapsTable, "Overlaps"},
                       {&kFootprintsTable, "SM footprint"}}}},
            .problems = findClockSkew};
}

}  // namespace slicescope
