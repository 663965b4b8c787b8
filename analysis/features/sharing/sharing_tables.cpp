#include "analysis/features/findings/costs.h"
#include "analysis/features/sharing/overlaps.h"
#include "analysis/features/sharing/sharing_report.h"
#include "analysis/features/sharing/sharing_types.h"
#include "analysis/features/stalls/stall_report.h"
#include "analysis/model/left_out.h"
#include "analysis/model/names.h"
#include "analysis/table/format.h"
#include "collector/events/facts.h"

namespace slicescope {
namespace {

using namespace columns;

constexpr const char* kWhyWithheld =
    "An unrecorded process may have had a tenth of that time or more, and kernel times cannot show how much. "
    "Record every process on the GPU, or with switch records if `slicescope doctor` finds them.";

std::vector<ColumnSpec> withTimeSlice(std::vector<ColumnSpec> columns, Shown shown) {
    columns.insert(
        columns.end(),
        {{{"time_slice.source", "Slice is", Text, shown},
          "How the slice is known",
          NeverNull,
          {"measured", "inferred", "given", "none"}},
         {{"time_slice.slice_ns", "Slice", Duration, shown}, "The length of one grant of the GPU"},
         {{"time_slice.low_ns", "At least", Duration, shown}, "The low end of its interval"},
         {{"time_slice.high_ns", "At most", Duration, shown}, "The high end of its interval"},
         {{"time_slice.switch_ns", "Switch", Duration, shown}, "The time between two stays"},
         {{"time_slice.turn_ns", "Turn", Duration, shown}, "Slice plus switch"},
         {{"time_slice.samples", "Samples", Count, shown}, "The stays that it rests on", NeverNull},
         {{"time_slice.reason", "", Text, JsonOnly},
          "What the figure rests on, or why there is none",
          NeverNull}});
    return columns;
}

std::vector<ColumnSpec> waitedForColumns() {
    return ofProcess({{{"ns", "", Duration}, "Time lost to the rival"},
                      {{"in_kernels_ns", "", Duration}, "Of that, while a kernel was switched out"},
                      {{"queued_ns", "", Duration}, "Of that, while a launch was ready"}});
}

std::vector<ColumnSpec> processColumns() {
    std::vector<ColumnSpec> columns = withTimeSlice(
        {{{"id", "", Id, JsonOnly}, "What `process` refers to", NeverNull},
         {{"pid", "PID", Id}, "The system's number for the process. Pids can repeat"},
         {{"name", "Name"}, "The program or script", NeverNull},
         {{"command", "", Text, JsonOnly}, "The command line", NeverNull},
         {{"kernels", "Kernels", Count}, "The number of kernels; null if its work is not in the trace"},
         {{"preempted_kernels", "Preempted", Count}, "Kernels that were switched out at least once"},
         {{"kernel_wall_ns", "Wall", Duration}, "The union of its kernels' spans"},
         {{"kernel_on_gpu_ns", "On GPU", Duration}, "The part of that within its stays"},
         {{"lost_ns", "Lost", Duration}, "Time for which rivals kept it off the GPU"},
         {{"held_ns", "Held the GPU", Duration, WhereThereIsRoom}, "The length of its stays"},
         {{"guessed_ns", "Of that, guessed", Duration, WhereThereIsRoom},
          "The part of that in which the order of turns is unknown"},
         {{"inferred_ns", "", Duration, JsonOnly}, "The part of its stays that no switch record shows"},
         {{"source", "Source"}, "How the figures are known", NeverNull, {"measured", "inferred"}},
         {{"withheld", "", Text, JsonOnly}, "Why its times on the GPU are null, if they are withheld"},
         {{"waited_for", "", Text, JsonOnly},
          "What it lost to each rival. One with a null pid was not recorded",
          List,
          {},
          waitedForColumns()}},
        JsonOnly);
    columns.push_back({{"configured_slice_ns", "Configured slice", Duration, WhereThereIsRoom},
                       "The slice that the driver was set to give it"});
    columns.push_back(
        {{"steady_ns", "Steady part", Duration, WhereThereIsRoom, "–"}, "The length of its steady part"});
    return columns;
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
    list->columns = columnsOf(waitedForColumns());
    for (const auto& [rival, wait] : usage.waitedFor) {
        const auto [process, pid] = scope.identify(rival);
        list->rows.push_back({{process, pid, wait.total(), wait.inKernels, wait.queued}});
    }
    return list;
}

/// Whether a process that is shown waited for it.
bool isRival(const Scope& scope, ProcessId process) {
    for (GpuProcessId id = 0; id < usageOf(scope).size(); ++id) {
        for (const auto& [rival, wait] : usageOf(scope)[id].waitedFor) {
            if (rival != kNone && scope.shows(id) && scope.trace.processOf(rival) == process) {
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
    for (GpuProcessId gpuProcess = 0; gpuProcess < usageOf(scope).size(); ++gpuProcess) {
        if (const GpuProcess& work = scope.trace.gpuProcess(gpuProcess); work.process() == id) {
            hasWork = hasWork || !work.kernels().empty() || !work.transfers().empty();
            add(usage, usageOf(scope)[gpuProcess]);
            if (usageOf(scope)[gpuProcess].wall > mostWall) {
                mostWall = usageOf(scope)[gpuProcess].wall;
                source = sharingOf(scope).of(gpuProcess).source;
                slice = sharingOf(scope).of(gpuProcess).timeSlice;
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
    row.cells.push_back(steadyPartOf(scope, id).empty() ? Cell() : Cell(recordedTimeOf(scope, id)));
    // Other rows refer to a rival by its id in this table.
    row.concernsShownProcess = !scope.shows(id) && isRival(scope, id);
    return row;
}

void fillGpus(const Scope& scope, Table& table) {
    table.whyEmpty = "The trace names no GPU.";
    for (GpuId id = 0; id < sharingOf(scope).gpus.size(); ++id) {
        Usage usage;
        for (const GpuProcessId gpuProcess : scope.trace.gpuProcessesOn(id)) {
            add(usage, usageOf(scope)[gpuProcess]);
        }
        const Gpu& gpu = scope.trace.catalog().gpus()[id];
        const Verdict verdict = sharingOf(scope).gpus[id].verdict;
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
        addTimeSliceCells(row, sharingOf(scope).gpus[id].timeSlice);
        if (usage.concurrent > 0) {
            table.note =
                "Concurrent kernels include those that start just before the last of their stream has ended.";
        }
    }
}

void fillProcesses(const Scope& scope, Table& table) {
    table.whyEmpty = "No process used CUDA.";
    table.column("time_slice.source").shown = table.column("time_slice.slice_ns").shown = WhereThereIsRoom;
    for (ProcessId id = 0; id < scope.trace.catalog().processes().size(); ++id) {
        const Catalog& catalog = scope.trace.catalog();
        const bool isOnlyWorker =
            catalog.fact(id, facts::kWorkerOf) && catalog.fact(id, facts::kTraced) == Traced::No;
        // A run in a log is no process that we know anything of.
        if (catalog.fact(id, facts::kLog).empty() && !isOnlyWorker) {
            table.rows.push_back(processesRow(scope, id));
        }
    }
    table.note = withheldNote(scope);
}

void fillWaits(const Scope& scope, Table& table) {
    table.whyEmpty = "No process waited for another.";
    for (GpuProcessId id = 0; id < usageOf(scope).size(); ++id) {
        const GpuProcess& gpuProcess = scope.trace.gpuProcess(id);
        for (const auto& [rival, wait] : usageOf(scope)[id].waitedFor) {
            const auto [process, pid] = scope.identify(rival);
            table.rows.push_back(scope.gpuProcessRow(gpuProcess,
                                                     {process, pid, scope.labelOf(rival), wait.total(),
                                                      wait.inKernels, wait.queued, wait.longest.length()},
                                                     wait.longest));
        }
    }
}

}  // namespace

const TableSpec kGpusTable{
    .name = "gpus",
    .title = "GPUs",
    .meaning = "Each GPU, and how it was shared.",
    .columns =
        withTimeSlice({{{"id", "GPU", Id}, "What `gpu` refers to", NeverNull},
                       {{"name", "Name"}, "The model", NeverNull},
                       {{"uuid", "", Text, JsonOnly}, "The UUID"},
                       {{"kernels", "Kernels", Count}, "The number of kernels", NeverNull},
                       {{"busy_ns", "Busy", Duration}, "Time in which it was busy", NeverNull},
                       {{"sharing", "Sharing"},
                        "How its processes shared it",
                        NeverNull,
                        {"single_process", "took_turns", "time_sliced", "concurrent", "unknown"}},
                       {{"overlaps.concurrent_kernels", "Concurrent", Count},
                        "Kernels that ran beside another: of another stream, of their own, or under MPS",
                        NeverNull},
                       {{"overlaps.interleaved_kernels", "Interleaved", Count},
                        "Kernels that overlap another process's only because they took turns",
                        NeverNull}},
                      WhereThereIsRoom),
    .fill = fillGpus};

const TableSpec kProcessesTable{.name = "processes",
                                .title = "Processes",
                                .meaning = "Each process.",
                                .columns = processColumns(),
                                .fill = fillProcesses,
                                .layout = Layout::NamesItsProcess};

const TableSpec kWaitsTable{
    .name = "waits",
    .title = "Who waited for whom",
    .meaning = "What each process lost to each rival.",
    .columns =
        ofGpuProcess({{{"rival_process", "", Id, JsonOnly}, "The rival's id; null if it was not recorded"},
                      {{"rival_pid", "", Id, JsonOnly}, "The rival's pid"},
                      {{"rival", "Waited for"}, "The rival's name and pid"},
                      {{"ns", "Lost", Duration}, "Time lost to the rival"},
                      {{"in_kernels_ns", "In kernels", Duration}, "Of that, while a kernel was switched out"},
                      {{"queued_ns", "Queued", Duration}, "Of that, while a launch was ready"},
                      {{"longest_ns", "Longest", Duration}, "The longest single wait"}}),
    .fill = fillWaits};

std::string withheldNote(const Scope& scope) {
    std::vector<std::string> labels;
    for (GpuProcessId id = 0; id < usageOf(scope).size(); ++id) {
        if (usageOf(scope)[id].isWithheld() && scope.shows(id)) {
            labels.push_back(scope.labelOf(id));
        }
    }
    return labels.empty() ? "" : "The time on the GPU of " + listed(labels) + " is withheld. " + kWhyWithheld;
}

}  // namespace slicescope
