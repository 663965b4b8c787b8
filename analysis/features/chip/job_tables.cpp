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
