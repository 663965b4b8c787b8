#include "analysis/features/memory/memory_tables.h"

#include <fmt/format.h>

#include "analysis/features/memory/managed_memory.h"
#include "analysis/features/memory/migration_totals.h"
#include "analysis/features/memory/transfer_totals.h"
#include "analysis/model/names.h"
#include "analysis/table/format.h"

namespace slicescope {
namespace {

using enum Unit;

Cell cellIf(bool known, Cell cell) { return known ? std::move(cell) : Cell(); }

/// These tables are too wide for a terminal otherwise.
void makePidAHeading(Table& table) {
    std::ranges::find(table.columns, "pid", &Column::key)->shown = Shown::Heading;
}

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
    const ProcessMemory& memory = scope.analysis.memory[process];
    std::map<AllocationId, std::int64_t> handOvers;
    for (const HandOver& handOver : handOversIn(memory, scope.range)) {
        ++handOvers[handOver.allocation];
    }
    for (const AllocationId id : allocationsIn(memory, scope.range)) {
        const Allocation& allocation = memory.allocations[id];
        const std::string site = printable(scope.trace.catalog().text(allocation.site));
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

}  // namespace

Table copiesTable(const Scope& scope) {
    Table table = Scope::processTable("copies", "Copies",
                                      {{"gpu", "", Id, Shown::JsonOnly},
                                       {"direction", "Direction"},
                                       {"count", "Count", Count},
                                       {"bytes", "Size", Bytes},
                                       {"total_ns", "Total", Duration},
                                       {"max_ns", "Max", Duration}});
    table.whyEmpty = "No copy starts in this range.";
    for (const TransferTotal& sum : totalTransfers(scope.trace, scope.range)) {
        if (const GpuProcess& gpuProcess = scope.trace.gpuProcess(sum.gpuProcess);
            Transfer{.kind = sum.kind}.isCopy()) {
            table.rows.push_back(
                scope.processRow(gpuProcess.process(),
                                 {std::int64_t{gpuProcess.gpu()}, std::string(nameOf(sum.kind)), sum.count,
                                  sum.bytes, sum.total, sum.longest.length()},
                                 sum.longest));
        }
    }
    return table;
}

Table migrationsTable(const Scope& scope) {
    Table table = Scope::processTable("migrations", "Migrations and faults",
                                      {{"gpu", "GPU", Id, Shown::Heading},
                                       {"kind", "Kind"},
                                       {"count", "Count", Count},
                                       {"avg_bytes", "Avg", Bytes, Shown::Always, "-"},
                                       {"min_bytes", "Min", Bytes, Shown::Always, "-"},
                                       {"max_bytes", "Max", Bytes, Shown::Always, "-"},
                                       {"bytes", "Total size", PreciseBytes, Shown::Always, "-"},
                                       {"total_ns", "Total time", PreciseDuration, Shown::Always, "-"}});
    makePidAHeading(table);
    table.whyEmpty = "The trace holds none of CUPTI's unified-memory counters in this range.";
    using Kind = MemoryEvent::Kind;
    for (ProcessId process = 0; process < scope.analysis.memory.size(); ++process) {
        for (const CounterTotal& sum : totalCounters(scope.trace, process, scope.range)) {
            const bool sized =
                isMigration(sum.kind) || sum.kind == Kind::Thrashing || sum.kind == Kind::RemoteMap;
            const bool timed =
                isMigration(sum.kind) || sum.kind == Kind::GpuFaultGroup || sum.kind == Kind::Throttling;
            table.rows.push_back(scope.processRow(
                process,
                {cellIf(sum.gpu != kNone, std::int64_t{sum.gpu}), std::string(directionOrNameOf(sum.kind)),
                 sum.count, cellIf(sized, sum.bytes / sum.count), cellIf(sized, sum.leastBytes),
                 cellIf(sized, sum.mostBytes), cellIf(sized, sum.bytes), cellIf(timed, sum.total)},
                sum.longest));
        }
    }
    return table;
}

Table allocationsTable(const Scope& scope) {
    Table table =
        Scope::processTable("allocations", "Managed and mapped allocations",
                            {{"id", "Id", Id},
                             {"address", "Address", Text, Shown::WhereThereIsRoom},
                             {"bytes", "Size", Bytes},
                             {"kind", "Kind"},
                             {"attach", "Attach", Text, Shown::Always, "-"},
                             {"start_ns", "Made", Time, Shown::WhereThereIsRoom},
                             {"end_ns", "Released", Time, Shown::WhereThereIsRoom},
                             {"launches", "Launches", Count},
                             {"possible_launches", "Possible launches", Count, Shown::WhereThereIsRoom},
                             {"hand_overs", "Hand-overs", Count, Shown::Always, "-"},
                             {"prefetches", "Prefetches", Count, Shown::WhereThereIsRoom},
                             {"advice", "Advice", Text, Shown::WhereThereIsRoom},
                             {"caller", "Made by"},
                             {"site", "Call site", Text, Shown::WhereThereIsRoom}});
    makePidAHeading(table);
    table.whyEmpty = "No managed or mapped allocation was tracked in this range.";
    for (ProcessId process = 0; process < scope.analysis.memory.size(); ++process) {
        const auto first = std::ssize(table.rows);
        addAllocations(scope, process, table);
        std::ranges::stable_sort(
            table.rows.begin() + first, table.rows.end(), std::greater(),
            [&](const Row& row) { return std::get<std::int64_t>(table.cell(row, "bytes")); });
    }
    return table;
}

Table handOversTable(const Scope& scope) {
    Table table = Scope::processTable("hand_overs", "Hand-overs between CPU and GPU",
                                      {{"start_ns", "Start", Time},
                                       {"end_ns", "", Time, Shown::JsonOnly},
                                       {"allocation", "Allocation", Id},
                                       {"direction", "Direction"},
                                       {"evidence", "Seen by"},
                                       {"bytes", "Size", Bytes},
                                       {"faulted_pages", "Faults", Count, Shown::Always, "-"},
                                       {"extra_ns", "Extra", Duration}});
    makePidAHeading(table);
    table.whyEmpty = "No managed allocation was seen to change sides in this range.";
    table.note =
        "The size is the most that needed cache maintenance. The extra time in the launch or sync call is "
        "estimated.";
    for (ProcessId process = 0; process < scope.analysis.memory.size(); ++process) {
        for (const HandOver& handOver : handOversIn(scope.analysis.memory[process], scope.range)) {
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
    return table;
}

}  // namespace slicescope
