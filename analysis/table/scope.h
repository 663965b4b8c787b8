#pragma once

#include "analysis/features/sharing/usage.h"
#include "analysis/features/stalls/stalls.h"
#include "analysis/table/analysis.h"
#include "analysis/table/table.h"

namespace slicescope {

/// A range of an analysed trace, with the figures that several tables share.
struct Scope {
    Scope(const Analysis& whole, Span within, std::span<const ProcessId> only = {})
        : analysis(whole),
          trace(whole.trace),
          sharing(whole.sharing),
          range(within),
          shown(only.begin(), only.end()),
          usage(measureUsage(trace, sharing, range)),
          stalls(totalStalls(trace, sharing, whole.stalls, range)) {}

    /// Figures take all processes into account, whichever are shown. What is nobody's, with kNone, is.
    bool shows(ProcessId process) const {
        return shown.empty() || process == kNone || std::ranges::count(shown, process) > 0;
    }
    bool showsGpuProcess(GpuProcessId gpuProcess) const {
        return shows(trace.gpuProcess(gpuProcess).process());
    }
    bool showsRow(const Row& row) const { return row.concernsShownProcess || shows(row.process); }

    /// Starts a table whose rows are each about one process.
    static Table processTable(std::string name, std::string title, std::initializer_list<Column> columns) {
        Table table{std::move(name),
                    std::move(title),
                    {{"process", "", Unit::Id, Shown::JsonOnly}, {"pid", "PID", Unit::Id}}};
        table.columns.insert(table.columns.end(), columns);
        return table;
    }
    /// A row for such a table. Takes kNone too.
    Row processRow(ProcessId process, std::initializer_list<Cell> cells,
                   std::optional<Span> evidence = std::nullopt) const {
        Row row{{Cell(), Cell()}, process, evidence};
        if (process != kNone) {
            row.cells = {std::int64_t{process}, trace.catalog().processes()[process].pid};
        }
        row.cells.insert(row.cells.end(), cells);
        return row;
    }
    /// Such as `train.py 1691`. Takes kNone too.
    std::string gpuProcessLabel(GpuProcessId gpuProcess) const {
        return gpuProcess == kNone ? "an unrecorded process"
                                   : trace.processLabel(trace.gpuProcess(gpuProcess).process());
    }

    /// The `process` and `pid` cells of a process, which are unknown for kNone.
    std::pair<Cell, Cell> identify(GpuProcessId gpuProcess) const {
        if (gpuProcess == kNone) {
            return {};
        }
        const ProcessId process = trace.gpuProcess(gpuProcess).process();
        return {std::int64_t{process}, trace.catalog().processes()[process].pid};
    }

    const Analysis& analysis;
    const Trace& trace;
    const Sharing& sharing;
    Span range;
    /// Empty for all.
    std::vector<ProcessId> shown;
    /// By GpuProcessId.
    std::vector<Usage> usage;
    std::vector<StallTotals> stalls;
};

}  // namespace slicescope
