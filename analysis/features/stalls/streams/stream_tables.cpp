#include "analysis/features/stalls/stall_names.h"
#include "analysis/features/stalls/stall_report.h"
#include "analysis/features/stalls/streams/holds.h"
#include "analysis/features/stalls/streams/pipelines.h"
#include "analysis/model/statistics.h"
#include "analysis/table/longest.h"

namespace slicescope {
namespace {

using namespace columns;

std::string whyNoHolds(const Scope& scope) {
    const std::string missing = describeMissingCalls(scope);
    return missing.empty() ? "Nothing but their own streams held up kernels and copies in this range."
                           : missing;
}

Cell blockerOf(const Scope& scope, const GpuProcess& gpuProcess, const Hold& hold) {
    return hold.blocker == kNone ? Cell() : workLabel(scope.trace, gpuProcess, hold.blocker);
}

/// The first value of both enumerations stands for unknown.
template <class Enum>
Cell nameIfKnown(Enum value) {
    return value == Enum() ? Cell() : std::string(nameOf(value));
}

Row streamRow(const Scope& scope, const GpuProcess& gpuProcess, StreamId id, const StreamUse& use) {
    const Stream& stream = scope.trace.catalog().streams()[id];
    std::vector<Nanos> latencies(use.passes.size());
    std::ranges::transform(use.passes, latencies.begin(), &Span::length);
    const auto latencyAt = [&](double fraction) {
        return latencies.empty() ? Cell() : quantile(latencies, fraction);
    };
    const std::optional<Nanos> deadline = deadlinesOf(scope)[gpuProcess.process()];
    const Cell misses =
        deadline && !latencies.empty()
            ? Cell(std::ranges::count_if(latencies, [&](Nanos latency) { return latency > *deadline; }))
            : Cell();
    return scope.gpuProcessRow(
        gpuProcess,
        {stream.number, nameIfKnown(stream.kind), use.kernels, use.transfers, use.busy,
         std::ssize(use.passes), latencyAt(0.5), latencyAt(0.99), latencyAt(1), misses},
        use.passes.empty() ? std::nullopt : std::optional(std::ranges::max(use.passes, {}, &Span::length)));
}

void fillHolds(const Scope& scope, Table& table) {
    table.whyEmpty = whyNoHolds(scope);
    table.note = "Waits of different streams overlap, so a total is not what the run lost.";
    for (GpuProcessId id = 0; id < stallTotalsOf(scope).size(); ++id) {
        const GpuProcess& gpuProcess = scope.trace.gpuProcess(id);
        for (const Tally& tally : stallTotalsOf(scope)[id].holds) {
            if (const Hold* worst = listedHoldOf(stallsOf(scope)[id].holds, tally.work)) {
                const Cause& name = nameOf(worst->cause);
                table.rows.push_back(scope.gpuProcessRow(
                    gpuProcess,
                    {std::string(name.id), tally.count, tally.total, tally.longest.length(),
                     workLabel(scope.trace, gpuProcess, worst->work), blockerOf(scope, gpuProcess, *worst),
                     std::string(name.meaning)},
                    tally.longest));
            }
        }
    }
    std::ranges::stable_sort(table.rows, std::greater(), [&](const Row& row) {
        return std::get<std::int64_t>(table.cell(row, "total_ns"));
    });
}

void fillHoldList(const Scope& scope, Table& table) {
    table.whyEmpty = whyNoHolds(scope);
    struct HeldWork : Span {
        Hold hold;
        GpuProcessId gpuProcess = 0;
    };
    // A wait in its own stream only passes an earlier delay on, and so is longer than what caused it.
    Longest<HeldWork> causes;
    Longest<HeldWork> inOwnStream;
    std::int64_t count = 0;
    for (GpuProcessId id = 0; id < stallTotalsOf(scope).size(); ++id) {
        if (!scope.shows(id)) {
            continue;
        }
        const frames::WorkList list(scope.trace, id, scope.range);
        std::unordered_map<StreamId, WorkId> tails;
        for (const WorkId work : list.inOrder()) {
            const auto [tail, isFirst] = tails.try_emplace(list[work].stream, work);
            const WorkId previous = isFirst ? previousInStream(scope.trace, list.gpuProcess(), work)
                                            : std::exchange(tail->second, work);
            const Hold hold =
                holdOf(scope.trace, list.gpuProcess(), stallsOf(scope)[id].holds, work, previous);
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
        table.rows.push_back(scope.gpuProcessRow(
            gpuProcess,
            {workLabel(scope.trace, gpuProcess, wait.hold.work), wait.start, wait.length(),
             std::string(nameOf(wait.hold.cause).id), blockerOf(scope, gpuProcess, wait.hold),
             wait.hold.isRecorded ? "measured" : "inferred"},
            spanOf(wait)));
    }
    table.note = "The longest come first, but waits behind earlier work of the same stream come last.";
    if (count > std::ssize(waits)) {
        table.note += " These are the first " + formatCount(std::ssize(waits)) + " of " +
                      counted(count, "wait") + "; a narrower range shows the others.";
    }
}

void fillPipelines(const Scope& scope, Table& table) {
    table.whyEmpty = "No process both copied and computed in the steady part of this range.";
    for (GpuProcessId id = 0; id < stallTotalsOf(scope).size(); ++id) {
        if (const Pipeline& pipeline = stallTotalsOf(scope)[id].pipeline; pipeline.possibleOverlap() > 0) {
            const GpuProcess& gpuProcess = scope.trace.gpuProcess(id);
            table.rows.push_back(scope.gpuProcessRow(
                gpuProcess, {std::ssize(pipeline.streams), nameIfKnown(pipeline.order), pipeline.computing,
                             pipeline.copying, pipeline.overlapped, pipeline.possibleOverlap()}));
        }
    }
}

void fillStreams(const Scope& scope, Table& table) {
    table.column("deadline_misses").shown = hasDeadlines(scope) ? Always : JsonOnly;
    table.whyEmpty = "No stream had work in the steady part of this range.";
    for (GpuProcessId id = 0; id < stallTotalsOf(scope).size(); ++id) {
        for (const auto& [stream, use] : stallTotalsOf(scope)[id].pipeline.streams) {
            table.rows.push_back(streamRow(scope, scope.trace.gpuProcess(id), stream, use));
            if (!use.passes.empty()) {
                table.note =
                    "Latency is the median time from the launch of an upload to the end of its download.";
            }
        }
    }
}

}  // namespace

const TableSpec kHoldsTable{
    .name = "holds",
    .title = "What held kernels and copies",
    .meaning = "What held kernels and copies in the steady part, by cause.",
    .columns =
        ofGpuProcess({{{"cause", "Cause", Text, Always, {}, Holds::Cause}, "The cause's id"},
                      {{"count", "Count", Count}, "How many there were"},
                      {{"total_ns", "Total", Duration}, "The sum of the waits, which may overlap"},
                      {{"max_ns", "Longest", Duration}, "The longest"},
                      {{"work", "Which held", Text, WhereThereIsRoom}, "The kernel or copy that waited"},
                      {{"blocker", "Behind", Text, Always, "–"}, "What it waited behind"},
                      {{"meaning", "Meaning", Text, WhereThereIsRoom}, "The cause in words"}}),
    .fill = fillHolds};

const TableSpec kHoldListTable{
    .name = "hold_list",
    .title = "Each wait",
    .meaning = "The 5,000 longest waits of kernels and copies.",
    .columns = ofGpuProcess({{{"work", "Work"}, "The kernel or copy that waited"},
                             {{"ready_ns", "Ready at", Time, WhereThereIsRoom}, "When it could have started"},
                             {{"duration_ns", "Waited", Duration}, "How long it lasted"},
                             {{"cause", "Cause", Text, Always, {}, Holds::Cause}, "The cause's id"},
                             {{"blocker", "Behind", Text, Always, "–"}, "What it waited behind"},
                             {{"source", "Source", Text, WhereThereIsRoom}, "How the figures are known"}}),
    .fill = fillHoldList,
    .isUsual = false};

const TableSpec kPipelinesTable{
    .name = "pipelines",
    .title = "Copies beside kernels",
    .meaning = "How far a process's copies overlapped its kernels in the steady part.",
    .columns = ofGpuProcess(
        {{{"streams", "Streams", Count}, "The number of streams"},
         {{"issue_order", "Issue order", Text, Always, "–"}, "depth_first, breadth_first or mixed"},
         {{"computing_ns", "Computing", Duration}, "Time spent in kernels"},
         {{"copying_ns", "Copying", Duration}, "Time spent copying"},
         {{"overlapped_ns", "Overlapped", Duration}, "Time in which both happened"},
         {{"possible_overlap_ns", "Possible", Duration}, "The most that could overlap"}}),
    .fill = fillPipelines};

const TableSpec kStreamsTable{
    .name = "streams",
    .title = "Streams",
    .meaning = "Each stream in the steady part.",
    .columns = ofGpuProcess(
        {{{"stream", "Stream", Id}, "CUDA's number for it"},
         {{"kind", "Kind", Text, WhereThereIsRoom},
          "Whether it is the default stream, or synchronises with it"},
         {{"kernels", "Kernels", Count}, "The number of kernels"},
         {{"transfers", "Transfers", Count}, "The number of copies and memsets"},
         {{"busy_ns", "Busy", Duration}, "Time in which it was busy"},
         {{"passes", "Passes", Count, WhereThereIsRoom}, "The number of passes from an upload to a download"},
         {{"latency_p50_ns", "Latency", Duration, Always, "–"}, "The median pass"},
         {{"latency_p99_ns", "p99", Duration, WhereThereIsRoom, "–"}, "The 99th percentile of passes"},
         {{"latency_max_ns", "Max", Duration, Always, "–"}, "The longest pass"},
         {{"deadline_misses", "Late", Count, Always, "–"}, "How many exceeded --deadline"}}),
    .fill = fillStreams};

}  // namespace slicescope
