#include "analysis/features/host/host_gaps.h"
#include "analysis/features/host/host_report.h"
#include "analysis/features/host/launch_totals.h"
#include "analysis/features/stalls/stall_names.h"
#include "analysis/features/stalls/stall_report.h"

namespace slicescope {
namespace {

using namespace columns;
using namespace host;

/// People see a function together with its line.
std::optional<std::string> showPlace(const Table& table, const Row& row, std::size_t column) {
    const auto* const function = std::get_if<std::string>(&row.cells[column]);
    if (table.columns[column].key != "function" || function == nullptr) {
        return std::nullopt;
    }
    const auto* const file = std::get_if<std::string>(&table.cell(row, "file"));
    const auto* const line = std::get_if<std::int64_t>(&table.cell(row, "line"));
    const bool isNextCall = table.name == "host_gaps" && table.cell(row, "seen_by") == Cell("next_call");
    return (isNextCall ? "before " : "") +
           Site{*function, file != nullptr ? *file : "", line != nullptr ? static_cast<int>(*line) : 0}
               .label();
}

template <class Key>
const Key& mostOf(const std::map<Key, Nanos>& times) {
    return std::ranges::max_element(times, {}, [](const auto& entry) { return entry.second; })->first;
}

void addGapRows(const Scope& scope, GpuProcessId id, GapCause cause, Table& table) {
    struct Sum {
        Nanos time = 0;
        std::set<std::uint32_t> gaps;
        std::map<std::string, Nanos> within;
        Span longest;
    };
    const StackIndex& index = stackIndexOf(scope);
    std::map<std::tuple<ThreadState, Site, bool>, Sum> sums;
    for (const Share& share : hostGapsOf(scope)[id].of(cause).shares) {
        const StackId stack = originOf(scope, share).main();
        Sum& sum = sums[{share.state, index.siteOf(stack), share.isNextCall}];
        sum.time += share.time;
        sum.gaps.insert(share.spans.begin(), share.spans.end());
        const std::string object = isSleeping(share.state) ? index.objectOf(share.stack) : "";
        sum.within[share.isNextCall ? "" : object.empty() ? index.calleeOf(stack) : object] += share.time;
        sum.longest = share.longest.length() > sum.longest.length() ? share.longest : sum.longest;
    }
    const auto add = [&](ThreadState state, const Site& site, bool isNextCall, const std::string& within,
                         std::int64_t count, Nanos time, Span longest) {
        table.rows.push_back(scope.gpuProcessRow(
            scope.trace.gpuProcess(id),
            {std::string(nameOf(cause).id), std::string(nameOf(state)), textOrNull(site.function),
             textOrNull(site.file), site.line > 0 ? Cell(std::int64_t{site.line}) : Cell(),
             textOrNull(within), site.function.empty() ? Cell() : Cell(isNextCall ? "next_call" : "samples"),
             count, time},
            longest));
    };
    for (const auto& [key, sum] : sums) {
        if (sum.time > 0) {
            add(std::get<0>(key), std::get<1>(key), std::get<2>(key), mostOf(sum.within),
                std::ssize(sum.gaps), sum.time, sum.longest);
        }
    }
    if (const Tally& all = stallTotalsOf(scope)[id].of(cause); sums.empty() && all.total > 0) {
        add(ThreadState::Unknown, {}, false, "", all.count, all.total, all.longest);
    }
}

void sortRowsBy(Table& table, std::initializer_list<const char*> keys) {
    std::ranges::stable_sort(table.rows, std::greater(), [&](const Row& row) {
        Nanos most = 0;
        for (const char* key : keys) {
            most = std::max(most, std::get<Nanos>(table.cell(row, key)));
        }
        return most;
    });
}

void fillHostGaps(const Scope& scope, Table& table) {
    table.whyEmpty = "The GPU never waited for a host that was outside CUDA.";
    for (GpuProcessId id = 0; id < hostGapsOf(scope).size(); ++id) {
        addGapRows(scope, id, GapCause::HostLate, table);
        addGapRows(scope, id, GapCause::Headroom, table);
    }
    sortRowsBy(table, {"ns"});
    const auto has = [&](const char* key, const Cell& value) {
        return std::ranges::count_if(table.rows,
                                     [&](const Row& row) { return table.cell(row, key) == value; });
    };
    const bool knowsNothing =
        has("state", "unknown") == std::ssize(table.rows) && has("function", {}) == std::ssize(table.rows);
    table.summaryRows = knowsNothing ? 0 : 5;
    table.note =
        knowsNothing
            ? "The trace has no states or stacks of threads. A recording has them, unless --cpu is off."
            : "";
}

std::string_view roleOf(CallKind kind) {
    switch (kind) {
        case CallKind::Launch:
        case CallKind::GraphLaunch: return "launch";
        case CallKind::Copy:
        case CallKind::Memset: return "copy";
        case CallKind::Sync: return "sync";
        case CallKind::Allocate: return "allocate";
        case CallKind::Free: return "free";
        default: return "other";
    }
}

struct SiteSum {
    std::int64_t calls = 0;
    Nanos hostTime = 0;
    std::int64_t kernels = 0;
    Nanos gpuTime = 0;
    std::map<std::string, Nanos> kernelTimes;
    std::map<std::string, Nanos> callTimes;
    Span longest;
};

Cell mainNameOf(const SiteSum& sum) {
    const std::map<std::string, Nanos>& times = sum.kernelTimes.empty() ? sum.callTimes : sum.kernelTimes;
    return times.empty() ? Cell() : Cell(mostOf(times));
}

void addSiteRows(const Scope& scope, ProcessId process, Table& table) {
    const Catalog& catalog = scope.trace.catalog();
    const CallOrigins& origins = callOriginsOf(scope);
    std::map<std::pair<Site, std::string_view>, SiteSum> sums;
    // By function and asker.
    using Place = std::pair<std::uint32_t, std::uint32_t>;
    std::map<Place, StringId> kernels;
    for (const Launched& work : launchedOf(scope)) {
        if (work.process == process && work.origin.stack != 0) {
            kernels[{work.function, work.origin.asker}] = work.kernel;
            SiteSum& sum =
                sums[{origins.siteOf(work.origin, work.kernel), roleOf(scope.trace.kindOf(work.function))}];
            sum.kernels += work.kernel != 0 ? work.count : 0;
            sum.gpuTime += work.time;
            sum.longest = work.longest.length() > sum.longest.length() ? work.longest : sum.longest;
            if (work.kernel != 0) {
                sum.kernelTimes[shortKernelName(catalog.text(work.kernel))] += work.time;
            }
        }
    }
    std::map<Place, std::pair<SiteSum*, Nanos*>> known;
    for (const Call& call : startingIn(scope.trace.host(process).calls(), scope.range)) {
        if (const Origin origin = origins.of(call); origin.stack != 0) {
            const Place place{call.function, origin.asker};
            auto& [sum, time] = known[place];
            if (sum == nullptr) {
                sum = &sums[{origins.siteOf(origin, kernels[place]), roleOf(scope.trace.kindOf(call))}];
                time = &sum->callTimes[printable(catalog.functionName(call.function))];
            }
            ++sum->calls;
            sum->hostTime += call.end - call.start;
            *time += call.end - call.start;
            sum->longest = sum->gpuTime == 0 && call.end - call.start > sum->longest.length() ? spanOf(call)
                                                                                              : sum->longest;
        }
    }
    for (const auto& [key, sum] : sums) {
        const Site& site = key.first;
        table.rows.push_back(
            scope.processRow(process,
                             {textOrNull(site.function), textOrNull(site.file),
                              site.line > 0 ? Cell(std::int64_t{site.line}) : Cell(), std::string(key.second),
                              mainNameOf(sum), sum.calls, sum.hostTime, sum.kernels, sum.gpuTime},
                             sum.longest));
    }
}

std::int64_t workWithoutStack(const Scope& scope) {
    std::int64_t count = 0;
    for (const Launched& work : launchedOf(scope)) {
        count +=
            scope.shows(work.process) && work.function != kNone && work.origin.stack == 0 ? work.count : 0;
    }
    return count;
}

void fillCallSites(const Scope& scope, Table& table) {
    table.whyEmpty =
        "No call has a stack. A recording has them unless --cpu is off, and nsys profile with "
        "--cudabacktrace.";
    table.summaryRows = 5;
    for (const ProcessId process : allIds<ProcessId>(scope.trace.catalog().processes().size())) {
        if (scope.trace.catalog().stacks().all().size() > 1) {
            addSiteRows(scope, process, table);
        }
    }
    sortRowsBy(table, {"gpu_ns", "host_ns"});
    if (scope.trace.catalog().fact(facts::kImportedFrom)) {
        table.note =
            "Calls that have no stack are left out. Nsight Systems takes one only for those that are slow.";
    } else if (const std::int64_t count = workWithoutStack(scope); count > 0) {
        table.note = "This leaves out " + counted(count, "kernel or copy", "kernels and copies") +
                     " with no stack. Some are to be expected just after an attach, which takes new stacks a "
                     "few at a time.";
    }
}

}  // namespace

const TableSpec kHostGapsTable{
    .name = "host_gaps",
    .title = "What the host did while the GPU waited",
    .meaning =
        "The gaps in which the host was outside CUDA, split by the state and the line of the thread that "
        "launched next.",
    .columns = ofGpuProcess(
        {{{"cause", "Gap", Text, Always, "", Holds::GapCause},
          "As in gaps",
          NeverNull,
          {"host_late", "headroom"}},
         {{"state", "State"},
          "The thread's state. With off_cpu, the trace does not tell runnable from asleep",
          NeverNull,
          {"running", "runnable", "asleep", "gil", "off_cpu", "unknown"}},
         {{"function", "Function", Text, Always, "-"}, "The innermost function of the program's own"},
         {{"file", "", Text, JsonOnly}, "Its source file"},
         {{"line", "", Id, JsonOnly}, "The line in that file"},
         {{"within", "Mostly in", Text, WhereThereIsRoom, "-"},
          "The library's function that it was in most, or what it slept for"},
         {{"seen_by", "", Text, JsonOnly},
          "Whether the line is from samples, or is that of the call that ended the gap",
          MayBeNull,
          {"samples", "next_call"}},
         {{"count", "Gaps", Count}, "In how many gaps it was seen", NeverNull},
         {{"ns", "Time", Duration},
          "Its part of the gaps. That of a function is estimated from the samples",
          NeverNull}}),
    .fill = fillHostGaps,
    .shownCell = showPlace,
    .htmlBytes = 10'000};

const TableSpec kCallSitesTable{
    .name = "call_sites",
    .title = "Who called CUDA",
    .meaning = "Launches, copies, syncs and allocations, summed by the program's own line that led to them.",
    .columns = ofProcess(
        {{{"function", "Function", Text, Always, "-"}, "The innermost function of the program's own"},
         {{"file", "", Text, JsonOnly}, "Its source file"},
         {{"line", "", Id, JsonOnly}, "The line in that file"},
         {{"kind", "Kind"},
          "What the calls do. A memset counts as a copy",
          NeverNull,
          {"launch", "copy", "sync", "allocate", "free", "other"}},
         {{"main", "Above all", Text, WhereThereIsRoom, "-"},
          "The kernel that took most time, or else the call"},
         {{"calls", "Calls", Count}, "How many calls it made", NeverNull},
         {{"host_ns", "In calls", Duration}, "The host's time within them", NeverNull},
         {{"kernels", "Kernels", Count, WhereThereIsRoom}, "How many kernels they launched", NeverNull},
         {{"gpu_ns", "GPU time", Duration},
          "The plain sum of their kernels, copies and memsets",
          NeverNull}}),
    .fill = fillCallSites,
    .shownCell = showPlace,
    .htmlBytes = 12'000};

}  // namespace slicescope
