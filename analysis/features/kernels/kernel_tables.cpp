#include "analysis/features/kernels/kernel_tables.h"

#include "analysis/features/kernels/kernel_totals.h"
#include "analysis/features/sharing/overlaps.h"
#include "analysis/features/sharing/sharing_tables.h"
#include "analysis/model/names.h"
#include "analysis/table/longest.h"

namespace slicescope {

using enum Unit;
using enum Shown;

Table kernelsTable(const Scope& scope) {
    Table table = Scope::processTable("kernels", "Kernels",
                                      {{"gpu", "", Id, JsonOnly},
                                       {"short_name", "Kernel"},
                                       {"count", "Count", Count},
                                       {"total_ns", "Total", Duration},
                                       {"on_gpu_ns", "On GPU", Duration},
                                       {"preempted", "Preempted", Count, WhereThereIsRoom},
                                       {"p50_ns", "Median", Duration},
                                       {"p99_ns", "p99", Duration, WhereThereIsRoom},
                                       {"max_ns", "Max", Duration},
                                       {"name", "Full name", Text, WhereThereIsRoom}});
    table.whyEmpty = "No kernel starts in this range.";
    table.note = withheldNote(scope);
    for (const KernelTotal& sum : totalKernels(scope.trace, scope.sharing, scope.range)) {
        const GpuProcess& gpuProcess = scope.trace.gpuProcess(sum.gpuProcess);
        const std::string& name = scope.trace.catalog().text(sum.name);
        table.rows.push_back(
            scope.processRow(gpuProcess.process(),
                             {std::int64_t{gpuProcess.gpu()}, shortKernelName(name), sum.count, sum.total,
                              onGpuCell(scope, sum.gpuProcess, sum.onGpu), sum.preempted, sum.p50, sum.p99,
                              sum.longest.length(), printable(name)},
                             sum.longest));
    }
    return table;
}

Table overlapsTable(const Scope& scope) {
    Table table = Scope::processTable("overlaps", "Overlaps",
                                      {{"kernel", "Kernel"},
                                       {"other_process", "", Id, JsonOnly},
                                       {"other_pid", "With PID", Id},
                                       {"other_kernel", "With kernel"},
                                       {"kind", "Kind"},
                                       {"start_ns", "At", Time, WhereThereIsRoom},
                                       {"duration_ns", "For", Duration}});
    table.whyEmpty = "No two kernels overlap in this range.";
    const auto nameAt = [&](KernelRef ref) {
        const Kernel& kernel = scope.trace.gpuProcess(ref.gpuProcess).kernels()[ref.kernel];
        return shortKernelName(scope.trace.catalog().text(scope.trace.launchOf(kernel).name));
    };
    const Overlaps overlaps = listOverlaps(scope.trace, scope.sharing, scope.range, kMostListed);
    for (const Overlap& overlap : overlaps.longest) {
        const auto [process, pid] = scope.identify(overlap.second.gpuProcess);
        table.rows.push_back(scope.processRow(
            scope.trace.gpuProcess(overlap.first.gpuProcess).process(),
            {nameAt(overlap.first), process, pid, nameAt(overlap.second),
             overlap.concurrent ? "concurrent" : "interleaved", overlap.span.start, overlap.span.length()},
            overlap.span));
        table.rows.back().concernsShownProcess = scope.showsGpuProcess(overlap.second.gpuProcess);
    }
    table.note = longestNote(overlaps.count, "overlap");
    const auto isShown = [&](const Row& row) { return scope.showsRow(row); };
    if (!table.note.empty() && !std::ranges::all_of(table.rows, isShown)) {
        table.note += " Those between processes that --pid leaves out are not listed.";
    }
    return table;
}

}  // namespace slicescope
