#include "analysis/features/ranges/range_report.h"
#include "analysis/model/statistics.h"
#include "analysis/table/instances.h"

namespace slicescope {
namespace {

using namespace columns;

/// By FunctionId. Durations are held in 32 bits, as there may be many millions; a longer median is found
/// again.
std::vector<Nanos> medianCalls(const Catalog& catalog, std::span<const Call> calls,
                               const std::vector<CallTotal>& totals) {
    constexpr Nanos kCap = std::numeric_limits<std::uint32_t>::max();
    std::vector<std::vector<std::uint32_t>> lengths(totals.size());
    for (const CallTotal& total : totals) {
        lengths[total.function].reserve(total.count);
    }
    for (const Call& call : calls) {
        lengths[catalog.namesakeOf(call.function)].push_back(
            static_cast<std::uint32_t>(std::min(call.end - call.start, kCap)));
    }
    std::vector<Nanos> medians(totals.size());
    std::map<FunctionId, std::vector<Nanos>> capped;
    for (const CallTotal& total : totals) {
        medians[total.function] = total.count > 0 ? quantile(lengths[total.function], 0.5) : 0;
        if (medians[total.function] == kCap) {
            capped.try_emplace(total.function);
        }
    }
    for (const Call& call : capped.empty() ? std::span<const Call>() : calls) {
        if (const auto found = capped.find(catalog.namesakeOf(call.function)); found != capped.end()) {
            found->second.push_back(call.end - call.start);
        }
    }
    for (auto& [function, exact] : capped) {
        medians[function] = quantile(exact, 0.5);
    }
    return medians;
}

std::string noteOnCalls(const Scope& scope) {
    bool isOurs = false;
    bool isHooked = false;
    for (const ProcessId process : allIds<ProcessId>(scope.trace.catalog().processes().size())) {
        isOurs |= scope.shows(process) && scope.trace.catalog().fact(process, facts::kCallRecords) == true;
        isHooked |= scope.shows(process) && scope.trace.hasEstimatedTimes(process);
    }
    return std::string(
               isOurs ? "A recording has the calls that launch, copy, wait, allocate, load code or build "
                        "graphs. It leaves out the rest, such as cudaGetDevice, cudaSetDevice, "
                        "cudaGetLastError, "
                        "and the making of streams and events."
                      : "") +
           (isHooked ? " Hooks see the driver's calls, to which the runtime's lead." : "");
}

Instances callsOf(const Scope& scope, const Table& table, const Row& row) {
    const Catalog& catalog = scope.trace.catalog();
    Occurrences found{row.process, std::get<std::string>(table.cell(row, "name")), "calls"};
    std::vector<bool> isNamed;
    for (const FunctionId function : allIds<FunctionId>(catalog.functions().size())) {
        isNamed.push_back(printable(catalog.functionName(function)) == found.title);
    }
    for (const Call& call : startingIn(scope.trace.host(row.process).calls(), scope.range)) {
        if (isNamed[call.function]) {
            found.spans.push_back(spanOf(call));
        }
    }
    return instancesOf(found);
}

void fillCalls(const Scope& scope, Table& table) {
    const Catalog& catalog = scope.trace.catalog();
    table.whyEmpty = catalog.fact(facts::kMode) == RecordingMode::Light
                         ? "A recording with --light has no calls."
                         : "No call of CUDA's starts in this range.";
    table.note = noteOnCalls(scope);
    table.summaryRows = 5;
    for (const ProcessId process : allIds<ProcessId>(catalog.processes().size())) {
        const auto calls = startingIn(scope.trace.host(process).calls(), scope.range);
        if (calls.empty()) {
            continue;
        }
        const std::vector<CallTotal> totals = totalCalls(scope.trace, process, scope.range);
        const std::vector<Nanos> medians = medianCalls(catalog, calls, totals);
        for (const auto& [function, count, total, longest] : totals) {
            if (count > 0) {
                table.rows.push_back(scope.processRow(process,
                                                      {printable(catalog.functionName(function)), count,
                                                       total, medians[function], longest.length()},
                                                      longest));
            }
        }
    }
    std::ranges::stable_sort(table.rows, std::greater(),
                             [&](const Row& row) { return std::get<Nanos>(table.cell(row, "total_ns")); });
}

}  // namespace

std::vector<CallTotal> totalCalls(const Trace& trace, ProcessId process, Span span) {
    std::vector<CallTotal> totals;
    for (const FunctionId function : allIds<FunctionId>(trace.catalog().functions().size())) {
        totals.push_back({function});
    }
    for (const Call& call : startingIn(trace.host(process).calls(), span)) {
        CallTotal& sum = totals[trace.catalog().namesakeOf(call.function)];
        sum.longest =
            sum.count++ == 0 || call.end - call.start > sum.longest.length() ? spanOf(call) : sum.longest;
        sum.total += call.end - call.start;
    }
    return totals;
}

const TableSpec kCallsTable{
    .name = "calls",
    .title = "CUDA calls",
    .meaning = "The calls of the CUDA runtime and driver, summed by name.",
    .columns = ofProcess({{{"name", "Call"}, "The function, without the suffix of its version", NeverNull},
                          {{"count", "Count", Count}, "How many there were", NeverNull},
                          {{"total_ns", "Total", Duration}, "The host's time within them", NeverNull},
                          {{"p50_ns", "Median", Duration}, "The median", NeverNull},
                          {{"max_ns", "Max", Duration}, "The longest", NeverNull}}),
    .fill = fillCalls,
    .htmlBytes = 10'000,
    .instances = callsOf};

}  // namespace slicescope
