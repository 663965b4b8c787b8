#include "analysis/table/report.h"

#include "analysis/features/answer.h"
#include "analysis/features/chip/chip_tables.h"
#include "analysis/features/chip/job_tables.h"
#include "analysis/features/chip/readings.h"
#include "analysis/features/clock_skew.h"
#include "analysis/features/findings.h"
#include "analysis/features/frames/frame_tables.h"
#include "analysis/features/kernels/kernel_tables.h"
#include "analysis/features/memory/memory_tables.h"
#include "analysis/features/memory/unified_memory_table.h"
#include "analysis/features/sharing/blame_tables.h"
#include "analysis/features/sharing/sharing_tables.h"
#include "analysis/features/stalls/gap_tables.h"
#include "analysis/features/stalls/stream_tables.h"
#include "analysis/model/names.h"
#include "analysis/model/parallel.h"

namespace slicescope {
namespace {

struct TableMaker {
    std::string_view name;
    Table (*make)(const Scope&);
    bool usual = true;
};

constexpr std::array kTableMakers{
    TableMaker{"findings", findingsTable},
    TableMaker{"gpus", gpusTable},
    TableMaker{"processes", processesTable},
    TableMaker{"waits", waitsTable},
    TableMaker{"blame", blameTable},
    TableMaker{"frames", framesTable},
    TableMaker{"deadline_misses", deadlineMissesTable},
    TableMaker{"gaps", gapsTable},
    TableMaker{"holds", holdsTable},
    TableMaker{"pipelines", pipelinesTable},
    TableMaker{"streams", streamsTable},
    TableMaker{"kernels", kernelsTable},
    TableMaker{"copies", copiesTable},
    TableMaker{"unified_memory", unifiedMemoryTable},
    TableMaker{"migrations", migrationsTable},
    TableMaker{"allocations", allocationsTable},
    TableMaker{"hand_overs", handOversTable, false},
    TableMaker{"inferences", inferencesTable},
    TableMaker{"layers", layersTable},
    TableMaker{"dla_jobs", dlaJobsTable},
    TableMaker{"energy", energyTable},
    TableMaker{"counters", countersTable},
    TableMaker{"overlaps", overlapsTable, false},
    TableMaker{"footprints", footprintsTable, false},
    TableMaker{"frame_times", frameTimesTable, false},
    TableMaker{"gap_list", gapListTable, false},
    TableMaker{"hold_list", holdListTable, false},
};

EventCounts countEvents(const Scope& scope) {
    const Trace& trace = scope.trace;
    const Span range = scope.range;
    EventCounts counts;
    for (const GpuProcess& gpuProcess : trace.gpuProcesses()) {
        if (!scope.shows(gpuProcess.process())) {
            continue;
        }
        counts.kernels += std::ssize(startingIn(gpuProcess.kernels(), range));
        counts.copies += std::ranges::count_if(startingIn(gpuProcess.transfers(), range), &Transfer::isCopy);
        counts.memsets +=
            std::ranges::count_if(startingIn(gpuProcess.transfers(), range), &Transfer::isMemset);
    }
    for (ProcessId process = 0; process < trace.catalog().processes().size(); ++process) {
        counts.calls += scope.shows(process) ? std::ssize(startingIn(trace.host(process).calls(), range)) : 0;
    }
    counts.samples = countInstants(trace, range);
    counts.inferences = std::ranges::count_if(startingIn(trace.jobs(), range), [&](const Job& job) {
        return job.kind == Job::Kind::Compute && scope.shows(job.process);
    });
    counts.layers = std::ranges::count_if(trace.catalog().layers(),
                                          [&](const Layer& layer) { return scope.shows(layer.process); });
    return counts;
}

Table narrowed(Table table, const Scope& scope) {
    const auto hidden = std::erase_if(table.rows, [&](const Row& row) { return !scope.showsRow(row); });
    if (hidden > 0 && table.rows.empty()) {
        table.whyEmpty = "Only processes that --pid leaves out have any.";
    }
    return table;
}

std::vector<std::string> tableNames(bool usualOnly) {
    std::vector<std::string> names;
    for (const TableMaker& maker : kTableMakers) {
        if (maker.usual || !usualOnly) {
            names.emplace_back(maker.name);
        }
    }
    return names;
}

}  // namespace

const Table* Report::table(std::string_view name) const {
    const auto found = std::ranges::find(tables, name, &Table::name);
    return found == tables.end() ? nullptr : &*found;
}

Table Report::problemsTable() const {
    Table list{
        "problems", "Problems", {{"kind", "Kind"}, {"count", "Count", Unit::Count}, {"message", "Problem"}}};
    for (const Problem& problem : problems) {
        list.rows.push_back({{problem.kind, problem.count, problem.message}});
    }
    return list;
}

std::vector<std::string> allTableNames() { return tableNames(false); }

std::vector<std::string> usualTableNames() { return tableNames(true); }

Report buildReport(const Analysis& analysis, Span range, const std::vector<std::string>& tableNames,
                   std::span<const ProcessId> processes) {
    const Scope scope(analysis, range, processes);
    Report report{analysis.trace.span(), analysis.trace.complete(), countEvents(scope)};
    for (const Problem& problem : analysis.trace.problems()) {
        report.problems.push_back({printable(problem.kind), problem.count, printable(problem.message)});
    }
    for (GpuProcessId id = 0; const GpuProcessSharing& gpuProcess : analysis.sharing.gpuProcesses) {
        if (gpuProcess.kernelsOutsideRecords > 0) {
            report.problems.push_back(
                {"missing_switches", gpuProcess.kernelsOutsideRecords,
                 "Kernels of " + scope.gpuProcessLabel(id) + " start outside its recorded stays, so " +
                     (gpuProcess.source == Source::Measured ? "their time on the GPU is inferred."
                                                            : "its stays were inferred instead.")});
        }
        ++id;
    }
    std::vector<TableMaker> makers;
    std::ranges::copy_if(kTableMakers, std::back_inserter(makers), [&](const TableMaker& maker) {
        return std::ranges::count(tableNames, maker.name) > 0;
    });
    report.tables.resize(makers.size());
    runInParallel(
        [&] {
            forEachInParallel(
                makers.size(),
                [&](std::size_t index) { report.tables[index] = narrowed(makers[index].make(scope), scope); },
                "Summing up");
        },
        [&] {
            report.answer = composeAnswer(scope);
            if (const auto skew = findClockSkew(analysis.trace, range)) {
                report.problems.push_back(*skew);
            }
        });
    return report;
}

}  // namespace slicescope
