#include "analysis/features/chip/job_tables.h"

#include "analysis/features/chip/dla.h"
#include "analysis/features/chip/inferences.h"
#include "analysis/model/names.h"
#include "analysis/model/statistics.h"

namespace slicescope {
namespace {

using enum Unit;
using enum Shown;

/// A log has no pids, so its rows go by their run.
Table runTable(std::string name, std::string title, Shown run, std::initializer_list<Column> columns) {
    Table table{std::move(name), std::move(title), {{"run", "Run", Text, run}}};
    table.columns.insert(table.columns.end(), columns);
    return table;
}

Row runRow(const Scope& scope, ProcessId process, std::initializer_list<Cell> cells,
           std::optional<Span> evidence = std::nullopt) {
    Row row{{runLabel(scope.trace, process)}, process, evidence};
    row.cells.insert(row.cells.end(), cells);
    return row;
}

}  // namespace

std::string runLabel(const Trace& trace, ProcessId process) {
    if (process == kNone) {
        return "an unknown process";
    }
    const std::string log = trace.catalog().fact(process, facts::kLog);
    return log.empty() ? trace.processLabel(process) : printable(log);
}

Table inferencesTable(const Scope& scope) {
    Table table = runTable("inferences", "Inferences", Always,
                           {{"count", "Count", Count},
                            {"p50_ns", "Median", Duration},
                            {"p99_ns", "p99", Duration},
                            {"max_ns", "Max", Duration},
                            {"enqueue_p50_ns", "Enqueue", Duration, WhereThereIsRoom},
                            {"upload_p50_ns", "Upload", Duration},
                            {"compute_p50_ns", "Compute", Duration},
                            {"download_p50_ns", "Download", Duration}});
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
    return table;
}

Table layersTable(const Scope& scope) {
    std::vector<Layer> layers = scope.trace.catalog().layers();
    std::ranges::stable_sort(layers, std::greater(), &Layer::total);
    std::map<ProcessId, Nanos> totals;
    for (const Layer& layer : layers) {
        totals[layer.process] += layer.total;
    }
    Table table = runTable("layers", "Layers", totals.size() > 1 ? Always : JsonOnly,
                           {{"name", "Layer"},
                            {"device", "On"},
                            {"runs", "Runs", Count, WhereThereIsRoom},
                            {"total_ns", "Total", Duration, WhereThereIsRoom},
                            {"mean_ns", "Mean", Duration},
                            {"p50_ns", "Median", Duration, WhereThereIsRoom},
                            {"share", "Share", Fraction}});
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
    return table;
}

Table dlaJobsTable(const Scope& scope) {
    Table table = Scope::processTable("dla_jobs", "DLA jobs",
                                      {{"name", "Process"},
                                       {"engine", "Engine"},
                                       {"count", "Count", Count},
                                       {"run_ns", "Ran", Duration},
                                       {"run_p50_ns", "Median", Duration},
                                       {"queue_ns", "Queued", Duration}});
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
    return table;
}

}  // namespace slicescope
