#include <fmt/ranges.h>

#include "analysis/features/sharing/blame/losses.h"
#include "analysis/features/sharing/sharing_report.h"
#include "analysis/model/names.h"

namespace slicescope {
namespace {

using namespace columns;

void fillBlame(const Scope& scope, Table& table) {
    table.whyEmpty = "No process waited for another.";
    // Each rival's kernel has a row for every process that waited for it.
    std::unordered_map<StringId, std::pair<Cell, Cell>> names;
    std::unordered_map<GpuProcessId, std::string> labels;
    for (const Blame& blame : blameKernels(scope.trace, sharingOf(scope), scope.range)) {
        const auto [process, pid] = scope.identify(blame.rival);
        const bool traced = blame.rival != kNone && !scope.trace.gpuProcess(blame.rival).kernels().empty();
        Cell shortName = traced ? Cell("(switches and pauses)") : Cell();
        Cell name;
        if (blame.kernel != kNone) {
            const std::string& full = scope.trace.catalog().text(blame.kernel);
            if (!names.contains(blame.kernel)) {
                names[blame.kernel] = {shortKernelName(full), printable(full)};
            }
            std::tie(shortName, name) = names[blame.kernel];
        }
        if (!labels.contains(blame.rival)) {
            labels[blame.rival] = scope.labelOf(blame.rival);
        }
        table.rows.push_back(scope.processRow(
            scope.trace.processOf(blame.victim),
            {process, pid, labels[blame.rival], shortName, blame.lost, name}, blame.longest));
    }
}

}  // namespace

const TableSpec kBlameTable{
    .name = "blame",
    .title = "Which kernels they waited for",
    .meaning = "What each process lost behind each kernel of a rival.",
    .columns = ofProcess(
        {{{"rival_process", "", Id, JsonOnly}, "The rival's id; null if it was not recorded"},
         {{"rival_pid", "", Id, JsonOnly}, "The rival's pid"},
         {{"rival", "Waited for"}, "The rival's name and pid"},
         {{"short_name", "Running", Text, Always, {}, Holds::KernelName},
          "The kernel's name without scopes, templates and parameters"},
         {{"ns", "Lost", Duration}, "Time lost to the rival"},
         {{"name", "Full name", Text, WhereThereIsRoom},
          "The rival's kernel; null for switches and pauses, and if its kernels were not recorded"}}),
    .fill = fillBlame};

Table waitMatrix(const Trace& trace, const Table& waits) {
    const auto rivalOf = [&](const Row& row) {
        const auto* process = std::get_if<std::int64_t>(&waits.cell(row, "rival_process"));
        return process == nullptr ? kNone : ProcessId(*process);
    };
    std::map<ProcessId, std::size_t> columns;
    for (const Row& wait : waits.rows) {
        columns[rivalOf(wait)] = 0;
    }
    Table matrix{"wait_matrix", waits.title, {{"waiter", "Waited"}}};
    matrix.whyEmpty = waits.whyEmpty;
    for (auto& [rival, column] : columns) {
        column = matrix.columns.size();
        matrix.columns.push_back({std::to_string(rival),
                                  "for " + (rival == kNone ? "unrecorded" : trace.processLabel(rival)),
                                  Unit::Duration});
    }

    std::map<ProcessId, Row> rows;
    for (const Row& wait : waits.rows) {
        Row& row = rows[wait.process];
        if (row.cells.empty()) {
            row = {std::vector<Cell>(matrix.columns.size(), std::string("–")), wait.process, wait.evidence};
            row.cells.front() = trace.processLabel(wait.process);
        }
        // Two processes may meet on several GPUs.
        Cell& cell = row.cells[columns[rivalOf(wait)]];
        const auto* earlier = std::get_if<std::int64_t>(&cell);
        cell = std::get<std::int64_t>(waits.cell(wait, "ns")) + (earlier == nullptr ? 0 : *earlier);
        if (wait.evidence.value_or(Span{}).length() > row.evidence.value_or(Span{}).length()) {
            row.evidence = wait.evidence;
        }
    }
    for (auto& [process, row] : rows) {
        matrix.rows.push_back(std::move(row));
    }
    matrix.layout = Layout::Matrix;
    return matrix;
}

}  // namespace slicescope
