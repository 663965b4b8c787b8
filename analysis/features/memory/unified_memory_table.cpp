#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "analysis/features/memory/allocations.h"
#include "analysis/features/memory/managed_memory.h"
#include "analysis/features/memory/memory_report.h"
#include "analysis/features/memory/totals.h"
#include "analysis/model/names.h"
#include "analysis/table/format.h"

namespace slicescope {
namespace {

using namespace columns;

using Kind = MemoryEvent::Kind;

template <class Value>
Cell factCell(const Scope& scope, ProcessId process, ProcessFact<Value> key) {
    const std::string fact = scope.trace.catalog().factText(process, key.key);
    return textOrNull(printable(fact));
}

Cell gpuCell(GpuId gpu) { return gpu == kNone ? Cell() : Cell(std::int64_t{gpu}); }

void addMeasuredRows(const Scope& scope, ProcessId process, Table& table) {
    std::map<GpuId, std::map<Kind, CounterTotal>> byGpu;
    for (const CounterTotal& sum : totalCounters(scope.trace, process, scope.range)) {
        byGpu[sum.gpu][sum.kind] = sum;
    }
    // Nsight Systems records faults only on request, so having none there does not mean that none happened.
    const auto faults = [&](Kind kind, std::int64_t count) {
        const bool watched =
            scope.trace.catalog().fact(process, facts::kMemoryMode) == MemoryMode::Native ||
            std::ranges::count(scope.trace.host(process).memoryEvents(), kind, &MemoryEvent::kind) > 0;
        return watched ? Cell(count) : Cell();
    };
    for (auto& [gpu, sums] : byGpu) {
        const auto lengthOf = [](const auto& sum) { return sum.second.longest.length(); };
        const Span longest = std::ranges::max_element(sums, {}, lengthOf)->second.longest;
        table.rows.push_back(scope.processRow(
            process,
            {gpuCell(gpu), "measured", sums[Kind::MigrationToDevice].bytes, sums[Kind::MigrationToHost].bytes,
             faults(Kind::CpuFault, sums[Kind::CpuFault].count),
             faults(Kind::GpuFaultGroup, sums[Kind::GpuFaultGroup].count), Cell(), Cell(), Cell(), Cell(),
             Cell(), Cell()},
            longest));
    }
}

Cell cpuFaultsOf(const Scope& scope, ProcessId process) {
    const std::optional<FaultMethod> method = scope.trace.catalog().fact(process, facts::kFaults);
    std::int64_t faults = 0;
    for (const MemoryEvent& event : startingIn(scope.trace.host(process).memoryEvents(), scope.range)) {
        faults += event.kind == Kind::SampledFault ? 1 : event.kind == Kind::FaultCount ? amountOf(event) : 0;
    }
    return faults > 0 || method == FaultMethod::Sampled || method == FaultMethod::Counted ? Cell(faults)
                                                                                          : Cell();
}

Cell costSourceCell(CostSource source) {
    switch (source) {
        case CostSource::Calibration: return "calibration";
        case CostSource::PlainCalls: return "plain_calls";
        case CostSource::QuietLaunches: return "quiet_launches";
        default: return {};
    }
}

Row estimatedRow(const Scope& scope, ProcessId process) {
    const ProcessMemory& memory = memoryOf(scope)[process];
    const CoherencyTotal total = totalCoherency(memory, scope.range);
    return scope.processRow(
        process,
        {gpuCell(soleGpuOf(scope.trace, process)), "estimated", Cell(), Cell(), cpuFaultsOf(scope, process),
         Cell(), total.handOvers, cellOf(total.bytes), cellOf(total.extra), costSourceCell(memory.costSource),
         factCell(scope, process, facts::kFaults), factCell(scope, process, facts::kMemoryModeReason)},
        total.worst);
}

std::string explainEstimate(const ProcessMemory& memory) {
    if (!memory.needsMaintenance) {
        return "A GPU with concurrent managed access needs no cache maintenance, and only CUPTI's counters "
               "show what it migrates.";
    }
    const std::string calibrate =
        "save a trace of slicescope probe --memory on that board and report on both files, or give "
        "--coherency-cost.";
    switch (memory.costSource) {
        case CostSource::Calibration: return "The cost comes from a calibration.";
        case CostSource::PlainCalls: return "The cost is set against calls with no managed memory attached.";
        case CostSource::QuietLaunches:
            return "The cost is set against launches that handed nothing over, so it leaves out what every "
                   "launch and sync pays. For all of it, " +
                   calibrate;
        default: return "The trace has no cheaper calls to tell the cost by. To learn it, " + calibrate;
    }
}

/// Why each process that has no counters has none, and how far its figures go. Nothing is said twice.
std::string explainFallbacks(const Scope& scope) {
    std::vector<std::string> sentences;
    const auto say = [&](std::string sentence) {
        sentence += sentence.empty() || sentence.ends_with('.') ? "" : ".";
        if (!sentence.empty() && std::ranges::count(sentences, sentence) == 0) {
            sentences.push_back(sentence);
        }
    };
    for (ProcessId process = 0; process < memoryOf(scope).size(); ++process) {
        if (!isMemoryEstimated(scope, process)) {
            continue;
        }
        if (const std::string reason =
                printable(scope.trace.catalog().fact(process, facts::kMemoryModeReason));
            !reason.empty()) {
            say("Why these are estimates: " + reason);
        }
        say(explainEstimate(memoryOf(scope)[process]));
        const std::optional<FaultMethod> faults = scope.trace.catalog().fact(process, facts::kFaults);
        if (faults == FaultMethod::Counted) {
            say("CPU faults were counted, not sampled, so they include those outside managed memory, and "
                "miss hand-overs that come in quick succession.");
            say(printable(scope.trace.catalog().fact(process, facts::kFaultsReason)));
        } else if (faults == FaultMethod::None) {
            say("CPU faults were not watched, so only an attach to the host shows a hand-over to the CPU.");
        }
    }
    return fmt::format("{}", fmt::join(sentences, " "));
}

std::string pointToMapped(const Scope& scope) {
    std::int64_t buffers = 0;
    for (ProcessId process = 0; process < memoryOf(scope).size(); ++process) {
        const ProcessMemory& memory = memoryOf(scope)[process];
        const auto isMapped = [&](AllocationId id) { return !memory.allocations[id].isManaged(); };
        buffers +=
            scope.shows(process) ? std::ranges::count_if(allocationsIn(memory, scope.range), isMapped) : 0;
    }
    return buffers == 0 ? ""
                        : fmt::format(
                              " The table allocations lists {} of mapped or registered host memory, which "
                              "never migrates.",
                              counted(buffers, "buffer"));
}

bool hasManaged(const Scope& scope, ProcessId process) {
    const ProcessMemory& memory = memoryOf(scope)[process];
    return std::ranges::any_of(allocationsIn(memory, scope.range),
                               [&](AllocationId id) { return memory.allocations[id].isManaged(); });
}

std::string explainNoRows(const Scope& scope) {
    for (ProcessId process = 0; process < memoryOf(scope).size(); ++process) {
        // An import may have the counters without the allocations.
        if (scope.shows(process) &&
            (hasManaged(scope, process) || !totalCounters(scope.trace, process, kAllTime).empty())) {
            return "CUPTI's counters show no migration and no fault of unified (managed) memory in this "
                   "range.";
        }
    }
    return "The trace shows no use of unified (managed) memory in this range." + pointToMapped(scope);
}

void fillUnifiedMemory(const Scope& scope, Table& table) {
    std::set<ProcessId> estimated;
    bool anyMeasured = false;
    for (ProcessId process = 0; process < memoryOf(scope).size(); ++process) {
        anyMeasured = anyMeasured || hasCounters(scope.trace, process);
        if (isMemoryEstimated(scope, process)) {
            estimated.insert(process);
        }
    }
    // Both sets of columns do not fit a terminal, and one machine gives only one.
    const bool onlyEstimates = !anyMeasured && !estimated.empty();
    const Shown ifMeasured = onlyEstimates ? Shown::JsonOnly : Shown::Always;
    const Shown ifEstimated = onlyEstimates       ? Shown::Always
                              : estimated.empty() ? Shown::JsonOnly
                                                  : Shown::WhereThereIsRoom;
    table.column("host_to_device_bytes").shown = ifMeasured;
    table.column("device_to_host_bytes").shown = ifMeasured;
    table.column("gpu_fault_groups").shown = ifMeasured;
    table.column("hand_overs").shown = ifEstimated;
    table.column("coherency_bytes").shown = ifEstimated;
    table.column("coherency_ns").shown = ifEstimated;
    // Always, since --pid takes rows away later.
    table.whyEmpty = explainNoRows(scope);
    table.note = explainFallbacks(scope);
    for (ProcessId process = 0; process < memoryOf(scope).size(); ++process) {
        if (estimated.contains(process)) {
            table.rows.push_back(estimatedRow(scope, process));
        } else {
            addMeasuredRows(scope, process, table);
        }
    }
}

}  // namespace

const TableSpec kUnifiedMemoryTable{
    .name = "unified_memory",
    .title = "Unified memory",
    .meaning = "What unified memory cost each process on each GPU.",
    .columns = ofProcess(
        {{{"gpu", "GPU", Id}, "An id from gpus"},
         {{"source", "Source"}, "How the figures are known"},
         {{"host_to_device_bytes", "To the GPU", Bytes}, "Migrated to the GPU"},
         {{"device_to_host_bytes", "To the host", Bytes}, "Migrated to the host"},
         {{"cpu_faults", "CPU faults", Count}, "CPU page faults"},
         {{"gpu_fault_groups", "GPU fault groups", Count}, "Groups of GPU page faults"},
         {{"hand_overs", "Hand-overs", Count}, "The number of hand-overs between CPU and GPU"},
         {{"coherency_bytes", "Size, at most", Bytes}, "An upper bound on the memory that was kept coherent"},
         {{"coherency_ns", "Coherency cost", Duration}, "The estimated time for that"},
         {{"coherency_source", "", Text, JsonOnly}, "How that is estimated"},
         {{"fault_source", "", Text, JsonOnly}, "sampled, counted or none"},
         {{"reason", "", Text, JsonOnly}, "Why there are no counters"}}),
    .fill = fillUnifiedMemory};

bool isMemoryEstimated(const Scope& scope, ProcessId process) {
    return hasManaged(scope, process) && !hasCounters(scope.trace, process);
}

}  // namespace slicescope
