#include "analysis/features/sharing/sharing_tables.h"

#include "analysis/features/sharing/overlaps.h"
#include "analysis/features/sharing/sharing_names.h"
#include "analysis/model/left_out.h"
#include "analysis/model/names.h"
#include "analysis/table/format.h"
#include "collector/events/facts.h"

namespace slicescope {
namespace {

using enum Unit;
using enum Shown;

constexpr const char* kWhyWithheld =
    "An unrecorded process may have had a tenth of that time or more, and kernel times cannot show how much. "
    "Record every process on the GPU, or record with switch records.";

void addTimeSliceColumns(Table& table, Shown shown) {
    table.columns.insert(table.columns.end(), {{"time_slice.source", "Slice is", Text, shown},
                                               {"time_slice.slice_ns", "Slice", Duration, shown},
                                               {"time_slice.low_ns", "At least", Duration, shown},
                                               {"time_slice.high_ns", "At most", Duration, shown},
                                               {"time_slice.switch_ns", "Switch", Duration, shown},
                                               {"time_slice.turn_ns", "Turn", Duration, shown},
                                               {"time_slice.samples", "Samples", Count, shown},
                                               {"time_slice.reason", "", Text, JsonOnly}});
}

void addTimeSliceCells(Row& row, const TimeSlice& slice) {
    const auto ifKnown = [&](Nanos value) { return slice.known() ? Cell(value) : Cell(); };
    row.cells.insert(row.cells.end(),
                     {nameOf(slice.source), ifKnown(slice.slice), ifKnown(slice.low), ifKnown(slice.high),
                      cellOf(slice.switchCost), cellOf(slice.turn()), slice.samples, slice.reason});
}

void add(Usage& sum, const Usage& part) {
    sum.kernels += part.kernels;
    sum.concurrent += part.concurrent;
    sum.interleaved += part.interleaved;
    sum.preempted += part.preempted;
    sum.wall += part.wall;
    sum.onGpu += part.onGpu;
    sum.held += part.held;
    sum.guessed += part.guessed;
    sum.inferred += part.inferred;
    sum.unproven += part.unproven;
    // An unrecorded rival is kNone on every GPU.
    for (const auto& [rival, wait] : part.waitedFor) {
        sum.waitedFor[rival].inKernels += wait.inKernels;
        sum.waitedFor[rival].queued += wait.queued;
    }
}

std::shared_ptr<const Table> waitedForList(const Scope& scope, const Usage& usage) {
    auto list = std::make_shared<Table>();
    list->columns = {{"process"}, {"pid"}, {"ns"}, {"in_kernels_ns"}, {"queued_ns"}};
    for (const auto& [rival, wait] : usage.waitedFor) {
        const auto [process, pid] = scope.identify(rival);
        list->rows.push_back({{process, pid, wait.total(), wait.inKernels, wait.queued}});
    }
    return list;
}

/// Whether a process that is shown waited for it.
bool isRival(const Scope& scope, ProcessId process) {
    for (GpuProcessId id = 0; id < scope.usage.size(); ++id) {
        for (const auto& [rival, wait] : scope.usage[id].waitedFor) {
            if (rival != kNone && scope.showsGpuProcess(id) &&
                scope.trace.gpuProcess(rival).process() == process) {
                return true;
            }
        }
    }
    return false;
}

Row processesRow(const Scope& scope, ProcessId id) {
    Usage usage;
    Source source = Source::Inferred;
    TimeSlice slice{.reason = "It ran no kernel."};
    // A process on several GPUs is described by the one that it used most.
    Nanos mostWall = -1;
    bool hasWork = false;
    for (GpuProcessId gpuProcess = 0; gpuProcess < scope.usage.size(); ++gpuProcess) {
        if (const GpuProcess& work = scope.trace.gpuProcess(gpuProcess); work.process() == id) {
            hasWork = hasWork || !work.kernels().empty() || !work.transfers().empty();
            add(usage, scope.usage[gpuProcess]);
            if (scope.usage[gpuProcess].wall > mostWall) {
                mostWall = scope.usage[gpuProcess].wall;
                source = scope.sharing.gpuProcesses[gpuProcess].source;
                slice = scope.sharing.gpuProcesses[gpuProcess].timeSlice;
            }
        }
    }
    const Process& process = scope.trace.catalog().processes()[id];
    // Switch records also name processes that were not traced, whose kernels are unknown, not absent.
    const bool traced = hasWork || !scope.trace.host(id).calls().empty();
    const auto ifTraced = [&](std::int64_t value) { return traced ? Cell(value) : Cell(); };
    const auto ifSeen = [&](Nanos value) {
        return traced || source == Source::Measured ? Cell(value) : Cell();
    };
    Row row{{std::int64_t{id}, process.pid, printable(process.name), printable(process.command),
             ifTraced(usage.kernels), ifTraced(usage.preempted), ifTraced(usage.wall),
             usage.isWithheld() ? Cell() : ifTraced(usage.onGpu), ifTraced(usage.lost()),
             usage.isWithheld() ? Cell() : ifSeen(usage.held), ifSeen(usage.guessed), ifSeen(usage.inferred),
             nameOf(source), usage.isWithheld() ? Cell(kWhyWithheld) : Cell(), waitedForList(scope, usage)},
            id};
    addTimeSliceCells(row, slice);
    const Nanos configured = scope.trace.catalog().fact(id, facts::kConfiguredSlice).value_or(0);
    row.cells.push_back(configured > 0 ? Cell(configured) : Cell());
    const Span steady = scope.analysis.steadyPartOf(id);
    row.cells.push_back(steady.empty() ? Cell() : Cell(steady.clippedTo(scope.range).length()));
    // Other rows refer to a rival by its id in this table.
    row.concernsShownProcess = !scope.shows(id) && isRival(scope, id);
    return row;
}

}  // namespace

Table gpusTable(const Scope& scope) {
    Table table{"gpus",
                "GPUs",
                {{"id", "GPU", Id},
                 {"name", "Name"},
                 {"uuid", "", Text, JsonOnly},
                 {"kernels", "Kernels", Count},
                 {"busy_ns", "Busy", Duration},
                 {"sharing", "Sharing"},
                 {"overlaps.concurrent_kernels", "Concurrent", Count},
                 {"overlaps.interleaved_kernels", "Interleaved", Count}}};
    table.whyEmpty = "The trace names no GPU.";
    addTimeSliceColumns(table, WhereThereIsRoom);
    for (GpuId id = 0; id < scope.sharing.gpus.size(); ++id) {
        Usage usage;
        for (const GpuProcessId gpuProcess : scope.trace.gpuProcessesOn(id)) {
            add(usage, scope.usage[gpuProcess]);
        }
        const Gpu& gpu = scope.trace.catalog().gpus()[id];
        const Verdict verdict = scope.sharing.gpus[id].verdict;
        const bool onlySeemsAlone = verdict == Verdict::SingleProcess && !leftOutOf(scope.trace, id).empty();
        Row& row = table.rows.emplace_back();
        row.cells = {std::int64_t{id},
                     printable(gpu.name),
                     gpu.uuid.empty() ? Cell() : printable(gpu.uuid),
                     usage.kernels,
                     busyTime(scope.trace, id, scope.range),
                     nameOf(onlySeemsAlone ? Verdict::Unknown : verdict),
                     usage.concurrent,
                     usage.interleaved};
        addTimeSliceCells(row, scope.sharing.gpus[id].timeSlice);
    }
    return table;
}

Table processesTable(const Scope& scope) {
    Table table{"processes",
                "Processes",
                {{"id", "", Id, JsonOnly},
                 {"pid", "PID", Id},
                 {"name", "Name"},
                 {"command", "", Text, JsonOnly},
                 {"kernels", "Kernels", Count},
                 {"preempted_kernels", "Preempted", Count},
                 {"kernel_wall_ns", "Wall", Duration},
                 {"kernel_on_gpu_ns", "On GPU", Duration},
                 {"lost_ns", "Lost", Duration},
                 {"held_ns", "Held the GPU", Duration, WhereThereIsRoom},
                 {"guessed_ns", "Of that, guessed", Duration, WhereThereIsRoom},
                 {"inferred_ns", "", Duration, JsonOnly},
                 {"source", "Source"},
                 {"withheld", "", Text, JsonOnly},
                 {"waited_for", "", Text, JsonOnly}}};
    table.whyEmpty = "No process used CUDA.";
    addTimeSliceColumns(table, JsonOnly);
    for (const char* key : {"time_slice.source", "time_slice.slice_ns"}) {
        std::ranges::find(table.columns, key, &Column::key)->shown = WhereThereIsRoom;
    }
    table.columns.push_back({"configured_slice_ns", "Configured slice", Duration, WhereThereIsRoom});
    table.columns.push_back({"steady_ns", "Steady part", Duration, WhereThereIsRoom, "–"});
    for (ProcessId id = 0; id < scope.trace.catalog().processes().size(); ++id) {
        // A run in a log is no process that we know anything of.
        if (scope.trace.catalog().fact(id, facts::kLog).empty()) {
            table.rows.push_back(processesRow(scope, id));
        }
    }
    table.note = withheldNote(scope);
    return table;
}

std::string withheldNote(const Scope& scope) {
    std::vector<std::string> labels;
    for (GpuProcessId id = 0; id < scope.usage.size(); ++id) {
        if (scope.usage[id].isWithheld() && scope.showsGpuProcess(id)) {
            labels.push_back(scope.gpuProcessLabel(id));
        }
    }
    return labels.empty() ? "" : "The time on the GPU of " + listed(labels) + " is withheld. " + kWhyWithheld;
}

Table waitsTable(const Scope& scope) {
    Table table = Scope::processTable("waits", "Who waited for whom",
                                      {{"gpu", "", Id, JsonOnly},
                                       {"rival_process", "", Id, JsonOnly},
                                       {"rival_pid", "", Id, JsonOnly},
                                       {"rival", "Waited for"},
                                       {"ns", "Lost", Duration},
                                       {"in_kernels_ns", "In kernels", Duration},
                                       {"queued_ns", "Queued", Duration},
                                       {"longest_ns", "Longest", Duration}});
    table.whyEmpty = "No process waited for another.";
    for (GpuProcessId id = 0; id < scope.usage.size(); ++id) {
        const GpuProcess& gpuProcess = scope.trace.gpuProcess(id);
        for (const auto& [rival, wait] : scope.usage[id].waitedFor) {
            const auto [process, pid] = scope.identify(rival);
            table.rows.push_back(
                scope.processRow(gpuProcess.process(),
                                 {std::int64_t{gpuProcess.gpu()}, process, pid, scope.gpuProcessLabel(rival),
                                  wait.total(), wait.inKernels, wait.queued, wait.longest.length()},
                                 wait.longest));
        }
    }
    return table;
}

}  // namespace slicescope
