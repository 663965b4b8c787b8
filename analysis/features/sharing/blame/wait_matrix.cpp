#include "analysis/features/sharing/sharing_report.h"

namespace slicescope {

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
