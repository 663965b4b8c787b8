#include <fmt/format.h>

#include "analysis/features/memory/managed_memory.h"
#include "analysis/features/memory/memory_report.h"
#include "analysis/features/memory/totals.h"
#include "analysis/model/names.h"
#include "analysis/table/format.h"

namespace slicescope {
namespace {

using namespace columns;

Cell cellIf(bool known, Cell cell) { return known ? std::move(cell) : Cell(); }

/// The state at the end of the range.
Cell attachStateOf(const Scope& scope, const Allocation& allocation) {
    const auto later =
        std::ranges::lower_bound(allocation.attachStates, scope.range.end, {}, &AttachState::since);
    if (later == allocation.attachStates.begin()) {
        return {};
    }
    const AttachState& last = *std::prev(later);
    if (last.state == MemoryEvent::Detail::AttachStream && last.stream != kNone) {
        return fmt::format("stream {}", scope.trace.catalog().streams()[last.stream].number);
    }
    return std::string(nameOf(last.state));
}

Cell adviceOf(const Allocation& allocation) {
    std::string text;
    for (const MemoryEvent::Detail advice : allocation.advice) {
        text += (text.empty() ? "" : " ") + std::string(nameOf(advice));
    }
    return text;
}

void addAllocations(const Scope& scope, ProcessId process, Table& table) {
    const ProcessMemory& memory = memoryOf(scope)[process];
    std::map<AllocationId, std::int64_t> handOvers;
    for (const HandOver& handOver : handOversIn(memory, scope.range)) {
        ++handOvers[handOver.allocation];
    }
    for (const AllocationId id : allocationsIn(memory, scope.range)) {
        const Allocation& allocation = memory.allocations[id];
        const std::string site = scope.trace.printableText(allocation.site);
        table.rows.push_back(scope.processRow(
            process,
            {std::int64_t{id}, formatAddress(allocation.address), allocation.bytes,
             std::string(nameOf(allocation.kind)), attachStateOf(scope, allocation),
             cellIf(allocation.startSeen, allocation.start), cellIf(allocation.endSeen, allocation.end),
             cellIf(memory.argumentsRead, allocation.launches), allocation.possibleLaunches,
             cellIf(allocation.isManaged(), handOvers[id]), allocation.prefetches, adviceOf(allocation),
             cellIf(!site.empty(), shortKernelName(site)), cellIf(!site.empty(), site)},
            spanOf(allocation)));
    }
}

std::string evidenceName(HandOver::Evidence evidence) {
    constexpr std::array kNames{"arguments", "attach_state", "faults", "fault_count"};
    return kNames.at(static_cast<std::size_t>(evidence));
}

void fillCopies(const Scope& scope, Table& table) {
    table.whyEmpty = "No copy starts in this range.";
    for (const TransferTotal& sum : totalTransfers(scope.trace, scope.range)) {
        if (const GpuProcess& gpuProcess = scope.trace.gpuProcess(sum.gpuProcess);
            Transfer{.kind = sum.kind}.isCopy()) {
            table.rows.push_back(scope.gpuProcessRow(
                gpuProcess,
                {std::string(nameOf(sum.kind)), sum.count, sum.bytes, sum.total, sum.longest.length()},
                sum.longest));
        }
    }
}

void fillMigrations(const Scope& scope, Table& table) {
    table.column("pid").shown = Heading;
    table.whyEmpty = "The trace holds none of CUPTI's unified-memory counters in this range.";
    for (ProcessId process = 0; process < memoryOf(scope).size(); ++process) {
        for (const CounterTotal& sum : totalCounters(scope.trace, process, scope.range)) {
            const bool sized = isMigration(sum.kind) || sum.kind == MemoryEvent::Kind::Thrashing ||
                               sum.kind == MemoryEvent::Kind::RemoteMap;
            const bool timed = isMigration(sum.kind) || sum.kind == MemoryEvent::Kind::GpuFaultGroup ||
                               sum.kind == MemoryEvent::Kind::Throttling;
            table.rows.push_back(scope.processRow(
                process,
                {cellIf(sum.gpu != kNone, std::int64_t{sum.gpu}), std::string(directionOrNameOf(sum.kind)),
                 sum.count, cellIf(sized, sum.bytes / sum.count), cellIf(sized, sum.leastBytes),
                 cellIf(sized, sum.mostBytes), cellIf(sized, sum.bytes), cellIf(timed, sum.total)},
                sum.longest));
        }
    }
}

void fillAllocations(const Scope& scope, Table& table) {
    table.column("pid").shown = Heading;
    table.whyEmpty = "No managed or mapped allocation was tracked in this range.";
    for (ProcessId process = 0; process < memoryOf(scope).size(); ++process) {
        const auto first = std::ssize(table.rows);
        addAllocations(scope, process, table);
        std::ranges::stable_sort(
            table.rows.begin() + first, table.rows.end(), std::greater(),
            [&](const Row& row) { return std::get<std::int64_t>(table.cell(row, "bytes")); });
    }
}

void fillHandOvers(const Scope& scope, Table& table) {
    table.column("pid").shown = Heading;
    table.whyEmpty = "No managed allocation was seen to change sides in this range.";
    table.note =
        "The size is the most that needed cache maintenance. The extra time in the launch or sync call is "
        "estimated.";
    for (ProcessId process = 0; process < memoryOf(scope).size(); ++process) {
        for (const HandOver& handOver : handOversIn(memoryOf(scope)[process], scope.range)) {
            table.rows.push_back(scope.processRow(
                process,
                {handOver.start, handOver.end,
                 cellIf(handOver.allocation != kNone, std::int64_t{handOver.allocation}),
                 handOver.direction == HandOver::Direction::ToGpu ? "cpu_to_gpu" : "gpu_to_cpu",
                 evidenceName(handOver.evidence), cellOf(handOver.bytes), cellOf(handOver.faultedPages),
                 cellOf(handOver.extra)},
                spanOf(handOver)));
        }
    }
}

}  // namespace

const TableSpec kCopiesTable{
    .name = "copies",
    .title = "Copies",
    .meaning = "Copies, summed by direction.",
    .columns = ofGpuProcess({{{"direction", "Direction"}, "Such as host_to_device", NeverNull},
                             {{"count", "Count", Count}, "How many there were", NeverNull},
                             {{"bytes", "Size", Bytes}, "The total size", NeverNull},
                             {{"total_ns", "Total", Duration}, "The plain sum of end minus start", NeverNull},
                             {{"max_ns", "Max", Duration}, "The longest"}}),
    .fill = fillCopies};

const TableSpec kMigrationsTable{
    .name = "migrations",
    .title = "Migrations and faults",
    .meaning = "Migrations and page faults, summed by kind.",
    .columns = ofProcess(
        {{{"gpu", "GPU", Id, Heading}, "An id from gpus"},
         {{"kind", "Kind"}, "Such as host_to_device or cpu_fault"},
         {{"count", "Count", Count}, "How many there were"},
         {{"avg_bytes", "Avg", Bytes, Always, "-"}, "The mean size"},
         {{"min_bytes", "Min", Bytes, Always, "-"}, "The least size"},
         {{"max_bytes", "Max", Bytes, Always, "-"}, "The greatest size"},
         {{"bytes", "Total size", PreciseBytes, Always, "-"}, "The total size"},
         {{"total_ns", "Total time", PreciseDuration, Always, "-"}, "The plain sum of end minus start"}}),
    .fill = fillMigrations};

const TableSpec kAllocationsTable{
    .name = "allocations",
    .title = "Managed and mapped allocations",
    .meaning = "Managed and mapped allocations.",
    .columns = ofProcess(
        {{{"id", "Id", Id}, "What `allocation` refers to"},
         {{"address", "Address", Text, WhereThereIsRoom}, "In hexadecimal"},
         {{"bytes", "Size", Bytes}, "The size"},
         {{"kind", "Kind"}, "managed, mapped or registered"},
         {{"attach", "Attach", Text, Always, "-"}, "Its last attach state"},
         {{"start_ns", "Made", Time, WhereThereIsRoom}, "When it was made; null before the recording"},
         {{"end_ns", "Released", Time, WhereThereIsRoom}, "When it was released; null after the recording"},
         {{"launches", "Launches", Count}, "Launches that had it as an argument"},
         {{"possible_launches", "Possible launches", Count, WhereThereIsRoom},
          "Launches with unreadable arguments that could reach it"},
         {{"hand_overs", "Hand-overs", Count, Always, "-"}, "The number of hand-overs between CPU and GPU"},
         {{"prefetches", "Prefetches", Count, WhereThereIsRoom}, "The number of prefetches"},
         {{"advice", "Advice", Text, WhereThereIsRoom}, "The advice that the program gave for it"},
         {{"caller", "Made by"}, "The site without scopes and parameters"},
         {{"site", "Call site", Text, WhereThereIsRoom}, "Where the program made it"}}),
    .fill = fillAllocations};

const TableSpec kHandOversTable{
    .name = "hand_overs",
    .title = "Hand-overs between CPU and GPU",
    .meaning = "Each passing of an allocation between CPU and GPU.",
    .columns =
        ofProcess({{{"start_ns", "Start", Time}, "When it began"},
                   {{"end_ns", "", Time, JsonOnly}, "When it ended"},
                   {{"allocation", "Allocation", Id}, "An id from allocations"},
                   {{"direction", "Direction"}, "cpu_to_gpu or gpu_to_cpu"},
                   {{"evidence", "Seen by"}, "What shows it"},
                   {{"bytes", "Size", Bytes}, "The size"},
                   {{"faulted_pages", "Faults", Count, Always, "-"}, "The pages that the CPU faulted on"},
                   {{"extra_ns", "Extra", Duration}, "An estimate of the time that it added"}}),
    .fill = fillHandOvers,
    .isUsual = false};

}  // namespace slicescope
