#pragma once

#include "analysis/table/analysis.h"
#include "analysis/table/table.h"

namespace slicescope {

/// A range of an analysed trace, with the figures about it that several tables share.
struct Scope {
    Scope(const Analysis& whole, Span within, std::span<const ProcessId> only = {})
        : analysis(whole), trace(whole.trace), range(within), shown(only.begin(), only.end()) {}

    /// So that a scope can be asked for whatever is known of the whole trace.
    operator const Analysis&() const { return analysis; }
    template <class Result>
    const Result& once(Result (*compute)(const Scope&)) const {
        return memo.get(compute, *this);
    }

    /// Figures take all processes into account, whichever are shown. A row of no process is always shown.
    bool shows(ProcessId process) const {
        return shown.empty() || process == kNone || std::ranges::count(shown, process) > 0;
    }
    bool shows(GpuProcessId gpuProcess) const { return shows(trace.processOf(gpuProcess)); }
    bool showsRow(const Row& row) const { return row.concernsShownProcess || shows(row.process); }

    /// A row for a table whose columns are ofProcess(). Takes kNone too.
    Row processRow(ProcessId process, std::initializer_list<Cell> cells,
                   std::optional<Span> evidence = std::nullopt) const {
        Row row{{Cell(), Cell()}, process, evidence};
        if (process != kNone) {
            row.cells = {std::int64_t{process}, trace.catalog().processes()[process].pid};
        }
        row.cells.insert(row.cells.end(), cells);
        return row;
    }
    Row gpuProcessRow(const GpuProcess& owner, std::initializer_list<Cell> cells,
                      std::optional<Span> evidence = std::nullopt) const {
        Row row = processRow(owner.process(), {std::int64_t{owner.gpu()}}, evidence);
        row.cells.insert(row.cells.end(), cells);
        return row;
    }
    /// Such as `train.py 1691`. Takes kNone too.
    std::string labelOf(GpuProcessId gpuProcess) const {
        return gpuProcess == kNone ? "an unrecorded process"
                                   : trace.processLabel(trace.processOf(gpuProcess));
    }

    /// The `process` and `pid` cells of a process, which are unknown for kNone.
    std::pair<Cell, Cell> identify(GpuProcessId gpuProcess) const {
        if (gpuProcess == kNone) {
            return {};
        }
        const ProcessId process = trace.processOf(gpuProcess);
        return {std::int64_t{process}, trace.catalog().processes()[process].pid};
    }

    const Analysis& analysis;
    const Trace& trace;
    Span range;
    /// Empty for all.
    std::vector<ProcessId> shown;
    Memo memo;
};

}  // namespace slicescope
