#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/features/memory/managed_memory.h"
#include "analysis/features/memory/memory_report.h"
#include "analysis/features/memory/totals.h"
#include "analysis/table/format.h"

namespace slicescope {
namespace {

using Kind = MemoryEvent::Kind;

std::string describeMeasured(const Scope& scope, ProcessId process) {
    std::map<Kind, CounterTotal> sums;
    for (const CounterTotal& part : totalCounters(scope.trace, process, scope.range)) {
        CounterTotal& sum = sums[isMigration(part.kind) ? Kind::MigrationToDevice : part.kind];
        sum.count += part.count;
        sum.bytes += part.bytes;
        sum.total += part.total;
    }
    std::vector<std::string> parts;
    if (const CounterTotal& moved = sums[Kind::MigrationToDevice]; moved.count > 0) {
        parts.push_back(fmt::format("{} ({} in {})", counted(moved.count, "migration"),
                                    formatBytes(moved.bytes), formatDuration(moved.total)));
    }
    if (const CounterTotal& groups = sums[Kind::GpuFaultGroup]; groups.count > 0) {
        parts.push_back(fmt::format("{} ({})",
                                    counted(groups.count, "group of GPU faults", "groups of GPU faults"),
                                    formatDuration(groups.total)));
    }
    if (const std::int64_t faults = sums[Kind::CpuFault].count; faults > 0) {
        parts.push_back(counted(faults, "CPU fault"));
    }
    return parts.empty() ? ""
                         : fmt::format("{} paid for unified memory with {}.",
                                       scope.trace.processLabel(process), listed(parts));
}

std::string describeEstimated(const Scope& scope, ProcessId process) {
    const ProcessMemory& memory = memoryOf(scope)[process];
    const CoherencyTotal total = totalCoherency(memory, scope.range);
    const std::string who = scope.trace.processLabel(process);
    const std::string handOvers = counted(total.handOvers, "hand-over") + " between CPU and GPU";
    if (total.extra) {
        return fmt::format(
            "Keeping managed memory coherent cost {} an estimated {}{} in launch and sync calls, with {}.",
            who, formatDuration(*total.extra),
            memory.costSource == CostSource::QuietLaunches ? " or more" : "", handOvers);
    }
    return total.handOvers == 0
               ? ""
               : fmt::format("The managed memory of {} had {}, at an unknown cost.", who, handOvers);
}

}  // namespace

std::string describeUnifiedMemory(const Scope& scope) {
    constexpr std::size_t kMostSentences = 4;
    std::vector<std::string> sentences;
    for (ProcessId process = 0; process < memoryOf(scope).size() && sentences.size() < kMostSentences;
         ++process) {
        if (!scope.shows(process)) {
            continue;
        }
        std::string sentence = isMemoryEstimated(scope, process) ? describeEstimated(scope, process)
                                                                 : describeMeasured(scope, process);
        if (!sentence.empty()) {
            sentences.push_back(std::move(sentence));
        }
    }
    return fmt::format("{}", fmt::join(sentences, " "));
}

}  // namespace slicescope
