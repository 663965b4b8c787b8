#include "analysis/features/chip/chip_report.h"
#include "analysis/features/chip/dla.h"
#include "analysis/features/chip/inferences.h"
#include "analysis/model/names.h"
#include "analysis/model/statistics.h"

namespace slicescope {
namespace {

using namespace columns;

/// A log has no pids, so its rows go by their run.
Row runRow(const Scope& scope, ProcessId process, std::initializer_list<Cell> cells,
           std::optional<Span> evidence = std::nullopt) {
    Row row{{runLabel(scope.trace, process)}, process, evidence};
    row.cells.insert(row.cells.end(), cells);
    return row;
}

void fillInferences(const Scope& scope, Table& table) {
    table.whyEmpty = "No inference starts in this range. They come from trtexec --exportTimes.";
    table.note =
        "Latency is upload, compute and download; those three are medians. Before TensorRT 8.5 the warm-up "
        "is included, and --from leaves it out.";
    for (const InferenceRun& run : findInferences(scope.trace, scope.range)) {
        table.rows.push_back(
            runRow(scope, run.process,
                   {std::ssize(run.inferences), run.p50, run.p99, run.max,
                    cellOf(run.medianOf(&Inference::enqueue)), cellOf(run.medianOf(&Inference::upload)),
                    cellOf(run.medianOf(&Inference::compute)), cellOf(run.medianOf(&Inference::download))},
                   run.slowest));
    }
}

void fillLayers(const Scope& scope, Table& table) {
    std::vector<Layer> layers = scope.trace.catalog().layers();
    std::ranges::stable_sort(layers, std::greater(), &Layer::total);
    std::map<ProcessId, Nanos> totals;
    for (const Layer& layer : layers) {
        totals[layer.process] += layer.total;
    }
    table.column("run").shown = totals.size() > 1 ? Always : JsonOnly;
    table.whyEmpty = "The trace holds no layer. They come from trtexec --exportProfile.";
    if (std::ranges::any_of(layers, [](const Layer& layer) { return layer.onDla == true; })) {
        table.note =
            "A DLA layer's time is only its submission. The layer that reads its output waits for it. ";
    }
    if (std::ranges::any_of(layers, [](const Layer& layer) { return !layer.onDla; })) {
        table.note += "A layer in braces may run on a DLA or on the GPU, and not every profile shows which.";
    }
    for (const Layer& layer : layers) {
        const bool counted = layer.runs > 0;
        table.rows.push_back(
            runRow(scope, layer.process,
                   {printable(layer.name), layer.onDla ? Cell(*layer.onDla ? "DLA" : "GPU") : Cell(),
                    counted ? Cell(layer.runs) : Cell(), layer.total,
                    counted ? Cell(layer.total / layer.runs) : Cell(), cellOf(layer.median),
                    fractionOf(layer.total, totals[layer.process])}));
    }
}

void fillDlaJobs(const Scope& scope, Table& table) {
    table.whyEmpty = "No DLA job starts in this range.";
    const Catalog& catalog = scope.trace.catalog();
    for (const DlaUse& use : findDlaUses(scope.trace, scope.range)) {
        const Job longest =
            std::ranges::max(use.jobs, {}, [](const Job& job) { return job.end - job.start; });
        table.rows.push_back(scope.processRow(
            use.process,
            {use.process == kNone ? Cell() : Cell(printable(catalog.processes()[use.process].name)),
             use.engine == 0 ? Cell() : Cell(printable(catalog.text(use.engine))), std::ssize(use.jobs),
             use.runTime(), use.medianRun(), cellOf(use.queueTime())},
            spanOf(longest)));
    }
}

}  // namespace

const TableSpec kInferencesTable{
    .name = "inferences",
    .title = "Inferences",
    .meaning = "The latencies in each trtexec log.",
    .columns = {{{"run", "Run", Text, Always}, "The run's name"},
                {{"count", "Count", Count}, "How many there were"},
                {{"p50_ns", "Median", Duration}, "The median"},
                {{"p99_ns", "p99", Duration}, "The 99th percentile"},
                {{"max_ns", "Max", Duration}, "The longest"},
                {{"enqueue_p50_ns", "Enqueue", Duration, WhereThereIsRoom}, "The median enqueue"},
                {{"upload_p50_ns", "Upload", Duration}, "The median upload"},
                {{"compute_p50_ns", "Compute", Duration}, "The median computation"},
                {{"download_p50_ns", "Download", Duration}, "The median download"}},
    .fill = fillInferences};

const TableSpec kLayersTable{
    .name = "layers",
    .title = "Layers",
    .meaning = "The layers of each TensorRT profile.",
    .columns = {{{"run", "Run", Text}, "The run's name"},
                {{"name", "Layer"}, "The full name"},
                {{"device", "On"}, "DLA or GPU"},
                {{"runs", "Runs", Count, WhereThereIsRoom}, "How often it ran"},
                {{"total_ns", "Total", Duration, WhereThereIsRoom}, "The time of all its runs"},
                {{"mean_ns", "Mean", Duration}, "The mean"},
                {{"p50_ns", "Median", Duration, WhereThereIsRoom}, "The median"},
                {{"share", "Share", Fraction}, "Its fraction of the time of all layers in its profile"}},
    .fill = fillLayers};

const TableSpec kDlaJobsTable{
    .name = "dla_jobs",
    .title = "DLA jobs",
    .meaning = "DLA jobs, summed by process and engine.",
    .columns = ofProcess({{{"name", "Process"}, "The process's name"},
                          {{"engine", "Engine"}, "Such as DLA 0"},
                          {{"count", "Count", Count}, "How many there were"},
                          {{"run_ns", "Ran", Duration}, "The total time run"},
                          {{"run_p50_ns", "Median", Duration}, "The median job"},
                          {{"queue_ns", "Queued", Duration}, "The total time from submission to start"}}),
    .fill = fillDlaJobs,
    .layout = Layout::NamesItsProcess};

std::string runLabel(const Trace& trace, ProcessId process) {
    if (process == kNone) {
        return "an unknown process";
    }
    const std::string log = trace.catalog().fact(process, facts::kLog);
    return log.empty() ? trace.processLabel(process) : printable(log);
}

}  // namespace slicescope
