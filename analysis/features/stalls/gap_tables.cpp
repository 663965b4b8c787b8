#include <fmt/format.h>

#include "analysis/features/stalls/gaps.h"
#include "analysis/features/stalls/stall_names.h"
#include "analysis/features/stalls/stall_report.h"
#include "analysis/model/statistics.h"
#include "analysis/table/longest.h"

namespace slicescope {
namespace {

using namespace columns;

constexpr const char* kNoGaps = "No process was without a running kernel in this range.";

/// Whether records show the cause itself, or it follows from times and patterns.
Cell sourceOf(const Scope& scope, GpuProcessId id, GapCause cause) {
    using enum GapCause;
    switch (cause) {
        case Unknown: return {};
        case Rival:
        case UntracedRival:
            return sharingOf(scope).of(id).source == Source::Measured ? "measured" : "inferred";
        case PageableCopy:
        case ImplicitSync:
        case Event:
        case Headroom:
        case SetUp: return "inferred";
        default: return scope.trace.hasEstimatedTimes(scope.trace.processOf(id)) ? "estimated" : "measured";
    }
}

void fillGaps(const Scope& scope, Table& table) {
    table.whyEmpty = kNoGaps;
    table.note = "All the time in which none of a process's kernels ran. The share is of its steady part.";
    for (GpuProcessId id = 0; id < stallTotalsOf(scope).size(); ++id) {
        const StallTotals& totals = stallTotalsOf(scope)[id];
        const GpuProcess& gpuProcess = scope.trace.gpuProcess(id);
        for (std::size_t index = 0; index < kGapCauses; ++index) {
            const auto cause = static_cast<GapCause>(index);
            const Nanos steady = totals.steadyGaps.at(index);
            if (const Tally& tally = totals.of(cause); tally.count > 0) {
                table.rows.push_back(
                    scope.gpuProcessRow(gpuProcess,
                                        {std::string(nameOf(cause).id), tally.count, tally.total, steady,
                                         fractionOf(steady, totals.recorded), tally.longest.length(),
                                         sourceOf(scope, id, cause), std::string(nameOf(cause).meaning)},
                                        tally.longest));
            }
        }
    }
    std::ranges::stable_sort(table.rows, std::greater(), [&](const Row& row) {
        return std::pair(std::get<std::int64_t>(table.cell(row, "steady_ns")),
                         std::get<std::int64_t>(table.cell(row, "total_ns")));
    });
}

void fillGapList(const Scope& scope, Table& table) {
    table.whyEmpty = kNoGaps;
    struct Owned : Gap {
        GpuProcessId gpuProcess = 0;
    };
    Longest<Owned> longest;
    for (GpuProcessId id = 0; id < stallTotalsOf(scope).size(); ++id) {
        if (!scope.shows(id)) {
            continue;
        }
        forEachGap(scope.trace, sharingOf(scope), id, stallsOf(scope)[id], scope.range, [&](const Gap& gap) {
            longest.add({gap, id});
        });
    }
    for (const Owned& gap : longest.finish()) {
        const GpuProcess& gpuProcess = scope.trace.gpuProcess(gap.gpuProcess);
        table.rows.push_back(
            scope.gpuProcessRow(gpuProcess,
                                {std::string(nameOf(gap.cause).id), gap.start, gap.end - gap.start,
                                 gap.range == 0 ? Cell() : scope.trace.printableText(gap.range),
                                 gap.work == kNone ? Cell() : workLabel(scope.trace, gpuProcess, gap.work)},
                                spanOf(gap)));
    }
    table.note = longest.note("gap");
}

}  // namespace

const TableSpec kGapsTable{
    .name = "gaps",
    .title = "Gaps",
    .meaning = "The time in which a process had no kernel running, by cause.",
    .columns = ofGpuProcess(
        {{{"cause", "Cause", Text, Always, {}, Holds::GapCause}, "The cause's id"},
         {{"count", "Count", Count}, "How many there were"},
         {{"total_ns", "Total", Duration}, "The plain sum of end minus start"},
         {{"steady_ns", "In steady part", Duration}, "The part of the total within the steady part"},
         {{"steady_share", "Share", Fraction}, "That as a fraction of the steady part"},
         {{"max_ns", "Longest", Duration}, "The longest"},
         {{"source", "", Text, JsonOnly}, "How the figures are known"},
         {{"meaning", "Meaning", Text, WhereThereIsRoom}, "The cause in words"}}),
    .fill = fillGaps};

const TableSpec kGapListTable{
    .name = "gap_list",
    .title = "Each gap",
    .meaning = "The 5,000 longest gaps.",
    .columns =
        ofGpuProcess({{{"cause", "Cause", Text, Always, {}, Holds::GapCause}, "The cause's id"},
                      {{"start_ns", "At", Time}, "When it began"},
                      {{"duration_ns", "For", Duration}, "How long it lasted"},
                      {{"range", "In NVTX range", Text, Always, "–"}, "The NVTX range that the host was in"},
                      {{"work", "Waiting for", Text, Always, "–"}, "The work that ended it"}}),
    .fill = fillGapList,
    .isUsual = false};

std::string describeMissingCalls(const Scope& scope) {
    std::vector<std::string> names;
    for (GpuProcessId id = 0; const GpuProcess& gpuProcess : scope.trace.gpuProcesses()) {
        const std::string name = scope.labelOf(id++);
        if (scope.shows(gpuProcess.process()) && !gpuProcess.kernels().empty() &&
            scope.trace.host(gpuProcess.process()).calls().empty() && std::ranges::count(names, name) == 0) {
            names.push_back(name);
        }
    }
    return names.empty()
               ? ""
               : fmt::format(
                     "The trace has no API calls of {}, so it cannot tell late wake-ups, a late host, slow "
                     "launches, blocking calls, pageable copies, the default stream or a shared queue. Such "
                     "gaps count as unknown. {}",
                     listed(names),
                     scope.trace.catalog().fact(facts::kMode) == RecordingMode::Light
                         ? "Record without --light to tell them."
                         : "Record it with its API calls to tell them, as slicescope record does.");
}

}  // namespace slicescope
