#include "analysis/features/stalls/stream_tables.h"

#include "analysis/features/stalls/gap_tables.h"
#include "analysis/features/stalls/holds.h"
#include "analysis/features/stalls/pipelines.h"
#include "analysis/features/stalls/stall_names.h"
#include "analysis/model/statistics.h"
#include "analysis/table/longest.h"

namespace slicescope {
namespace {

using enum Unit;
using enum Shown;

std::string whyNoHolds(const Scope& scope) {
    const std::string missing = describeMissingCalls(scope);
    return missing.empty() ? "Nothing but their own streams held up kernels and copies in this range."
                           : missing;
}

Cell blockerOf(const Scope& scope, const GpuProcess& gpuProcess, const Hold& hold) {
    return hold.blocker == kNone ? Cell() : workLabel(scope.trace, gpuProcess, hold.blocker);
}

Cell nameOf(IssueOrder order) {
    switch (order) {
        case IssueOrder::DepthFirst: return "depth_first";
        case IssueOrder::BreadthFirst: return "breadth_first";
        case IssueOrder::Mixed: return "mixed";
        case IssueOrder::None: break;
    }
    return {};
}

Cell nameOf(StreamKind kind) {
    switch (kind) {
        case StreamKind::Blocking: return "blocking";
        case StreamKind::NonBlocking: return "non_blocking";
        case StreamKind::Null: return "default";
        case StreamKind::Unknown: break;
    }
    return {};
}

Row streamRow(const Scope& scope, const GpuProcess& gpuProcess, StreamId id, const StreamUse& use) {
    const Stream& stream = scope.trace.catalog().streams()[id];
    std::vector<Nanos> latencies(use.passes.size());
    std::ranges::transform(use.passes, latencies.begin(), &Span::length);
    const auto latencyAt = [&](double fraction) {
        return latencies.empty() ? Cell() : quantile(latencies, fraction);
    };
    const std::optional<Nanos> deadline = scope.analysis.deadlines[gpuProcess.process()];
    const Cell misses =
        deadline && !latencies.empty()
            ? Cell(std::ranges::count_if(latencies, [&](Nanos latency) { return latency > *deadline; }))
            : Cell();
    return scope.processRow(
        gpuProcess.process(),
        {std::int64_t{gpuProcess.gpu()}, stream.number, nameOf(stream.kind), use.kernels, use.transfers,
         use.busy, std::ssize(use.passes), latencyAt(0.5), latencyAt(0.99), latencyAt(1), misses},
        use.passes.empty() ? std::nullopt : std::optional(std::ranges::max(use.passes, {}, &Span::length)));
}

}  // namespace

Table holdsTable(const Scope& scope) {
    Table table = Scope::processTable("holds", "What held kernels and copies",
                                      {{"gpu", "", Id, JsonOnly},
                                       {"cause", "Cause"},
                                       {"count", "Count", Count},
                                       {"total_ns", "Total", Duration},
                                       {"max_ns", "Longest", Duration},
                                       {"work", "Which held", Text, WhereThereIsRoom},
                                       {"blocker", "Behind", Text, Always, "–"},
                                       {"meaning", "Meaning", Text, WhereThereIsRoom}});
    table.whyEmpty = whyNoHolds(scope);
    table.note = "Waits of different streams overlap, so a total is not what the run lost.";
    for (GpuProcessId id = 0; id < scope.stalls.size(); ++id) {
        const GpuProcess& gpuProcess = scope.trace.gpuProcess(id);
        for (const Tally& tally : scope.stalls[id].holds) {
            if (const Hold* worst = listedHoldOf(scope.analysis.stalls[id].holds, tally.work)) {
                const CauseName& name = nameOf(worst->cause);
                table.rows.push_back(scope.processRow(
                    gpuProcess.process(),
                    {std::int64_t{gpuProcess.gpu()}, std::string(name.id), tally.count, tally.total,
                     tally.longest.length(), workLabel(scope.trace, gpuProcess, worst->work),
                     blockerOf(scope, gpuProcess, *worst), std::string(name.meaning)},
                    tally.longest));
            }
        }
    }
    std::ranges::stable_sort(table.rows, std::greater(), [&](const Row& row) {
        return std::get<std::int64_t>(table.cell(row, "total_ns"));
    });
    return table;
}

Table holdListTable(const Scope& scope) {
    Table table = Scope::processTable("hold_list", "Each wait",
                                      {{"gpu", "", Id, JsonOnly},
                                       {"work", "Work"},
                                       {"ready_ns", "Ready at", Time, WhereThereIsRoom},
                                       {"duration_ns", "Waited", Duration},
                                       {"cause", "Cause"},
                                       {"blocker", "Behind", Text, Always, "–"},
                                       {"source", "Source", Text, WhereThereIsRoom}});
    table.whyEmpty = whyNoHolds(scope);
    struct HeldWork : Span {
        Hold hold;
        GpuProcessId gpuProcess = 0;
    };
    // A wait in its own stream only passes an earlier delay on, and so is longer than what caused it.
    Longest<HeldWork> causes;
    Longest<HeldWork> inOwnStream;
    std::int64_t count = 0;
    for (GpuProcessId id = 0; id < scope.stalls.size(); ++id) {
        if (!scope.showsGpuProcess(id)) {
            continue;
        }
        const frames::WorkList list(scope.trace, id, scope.range);
        std::unordered_map<StreamId, WorkId> tails;
        for (const WorkId work : list.inOrder()) {
            const auto [tail, isFirst] = tails.try_emplace(list[work].stream, work);
            const WorkId previous = isFirst ? previousInStream(scope.trace, list.gpuProcess(), work)
                                            : std::exchange(tail->second, work);
            const Hold hold =
                holdOf(scope.trace, list.gpuProcess(), scope.analysis.stalls[id].holds, work, previous);
            if (hold.cause != HoldCause::None && hold.ready < list[work].span.start) {
                (hold.cause == HoldCause::OwnStream ? inOwnStream : causes)
                    .add({{hold.ready, list[work].span.start}, hold, id});
                ++count;
            }
        }
    }
    std::vector<HeldWork> waits = causes.finish();
    std::ranges::copy(inOwnStream.finish(), std::back_inserter(waits));
    waits.resize(std::min(waits.size(), kMostListed));
    for (const HeldWork& wait : waits) {
        const GpuProcess& gpuProcess = scope.trace.gpuProcess(wait.gpuProcess);
        table.rows.push_back(scope.processRow(
            gpuProcess.process(),
            {std::int64_t{gpuProcess.gpu()}, workLabel(scope.trace, gpuProcess, wait.hold.work), wait.start,
             wait.length(), std::string(nameOf(wait.hold.cause).id), blockerOf(scope, gpuProcess, wait.hold),
             wait.hold.isRecorded ? "measured" : "inferred"},
            spanOf(wait)));
    }
    table.note = "The longest come first, but waits behind earlier work of the same stream come last.";
    if (count > std::ssize(waits)) {
        table.note += " These are the first " + formatCount(std::ssize(waits)) + " of " +
                      counted(count, "wait") + "; a narrower range shows the others.";
    }
    return table;
}

Table pipelinesTable(const Scope& scope) {
    Table table = Scope::processTable("pipelines", "Copies beside kernels",
                                      {{"gpu", "", Id, JsonOnly},
                                       {"streams", "Streams", Count},
                                       {"issue_order", "Issue order", Text, Always, "–"},
                                       {"computing_ns", "Computing", Duration},
                                       {"copying_ns", "Copying", Duration},
                                       {"overlapped_ns", "Overlapped", Duration},
                                       {"possible_overlap_ns", "Possible", Duration}});
    table.whyEmpty = "No process both copied and computed in the steady part of this range.";
    for (GpuProcessId id = 0; id < scope.stalls.size(); ++id) {
        if (const Pipeline& pipeline = scope.stalls[id].pipeline; pipeline.possibleOverlap() > 0) {
            const GpuProcess& gpuProcess = scope.trace.gpuProcess(id);
            table.rows.push_back(scope.processRow(
                gpuProcess.process(),
                {std::int64_t{gpuProcess.gpu()}, std::ssize(pipeline.streams), nameOf(pipeline.order),
                 pipeline.computing, pipeline.copying, pipeline.overlapped, pipeline.possibleOverlap()}));
        }
    }
    return table;
}

Table streamsTable(const Scope& scope) {
    Table table = Scope::processTable("streams", "Streams",
                                      {{"gpu", "", Id, JsonOnly},
                                       {"stream", "Stream", Id},
                                       {"kind", "Kind", Text, WhereThereIsRoom},
                                       {"kernels", "Kernels", Count},
                                       {"transfers", "Transfers", Count},
                                       {"busy_ns", "Busy", Duration},
                                       {"passes", "Passes", Count, WhereThereIsRoom},
                                       {"latency_p50_ns", "Latency", Duration, Always, "–"},
                                       {"latency_p99_ns", "p99", Duration, WhereThereIsRoom, "–"},
                                       {"latency_max_ns", "Max", Duration, Always, "–"},
                                       {"deadline_misses", "Late", Count,
                                        scope.analysis.options.deadlines.empty() ? JsonOnly : Always, "–"}});
    table.whyEmpty = "No stream had work in the steady part of this range.";
    for (GpuProcessId id = 0; id < scope.stalls.size(); ++id) {
        for (const auto& [stream, use] : scope.stalls[id].pipeline.streams) {
            table.rows.push_back(streamRow(scope, scope.trace.gpuProcess(id), stream, use));
            if (!use.passes.empty()) {
                table.note =
                    "Latency is the median time from the launch of an upload to the end of its download.";
            }
        }
    }
    return table;
}

}  // namespace slicescope
