#include "analysis/features/chip/chip_report.h"
#include "analysis/features/chip/energy.h"
#include "analysis/features/frames/frame_report.h"
#include "analysis/features/sharing/sharing_report.h"
#include "analysis/features/what_if/remedies.h"
#include "analysis/model/statistics.h"
#include "analysis/table/format.h"

namespace slicescope {
namespace {

using namespace columns;

constexpr const char* kNoFrames =
    "No loop shows in this range: none of three iterations in its NVTX ranges or its launches. --frame NAME "
    "says what "
    "begins a frame.";

Nanos meanOf(std::span<const Frame> frames, Nanos Frame::*part) {
    Nanos sum = 0;
    for (const Frame& frame : frames) {
        sum += frame.*part;
    }
    return sum / std::ssize(frames);
}

std::int64_t droppedIn(const FrameSeries& series, std::span<const Frame> frames) {
    const Span starts{frames.front().start, frames.back().start + 1};
    return std::ranges::count_if(series.pace.dropped, [&](Nanos tick) { return starts.contains(tick); });
}

std::vector<ColumnSpec> frameColumns() {
    return ofProcess(
        {{{"name", "Frame"}, "The program's own range, or step or token"},
         {{"index", "No.", Id, WhereThereIsRoom}, "Its place in its series"},
         {{"start_ns", "At", Time}, "When it began"},
         {{"latency_ns", "Latency", Duration},
          "From its start to the end of the last GPU work that it launched"},
         {{"on_gpu_ns", "On GPU", Duration}, "Kernel time within the process's stays"},
         {{"lost_ns", "Lost", Duration}, "Time for which rivals kept it off the GPU"},
         {{"copying_ns", "Copying", Duration, WhereThereIsRoom}, "Time spent copying"},
         {{"idle_ns", "Idle", Duration}, "Time with no GPU work"},
         {{"alone_ns", "If alone", Duration}, "The estimated latency without rivals"},
         {{"period_ns", "Period", Duration, WhereThereIsRoom, "–"},
          "From the end of the frame before to its own; null in the warm-up and after a break"}});
}

void listFrames(const Scope& scope, Table& table, bool onlyLate) {
    for (const FrameSeries& series : framesOf(scope)) {
        const Nanos slowerThan = onlyLate ? deadlinesOf(scope)[series.process].value_or(kAllTime.end) : -1;
        for (const Frame& frame : startingIn(std::span(series.frames), scope.range)) {
            if (const Span span = spanOf(frame); span.length() > slowerThan) {
                table.rows.push_back(scope.processRow(
                    series.process,
                    {series.name, &frame - series.frames.data(), frame.start, span.length(),
                     onGpuCell(scope, series.gpuProcess, frame.onGpu), frame.lost, frame.copying, frame.idle,
                     what_if::latencyAloneOf(scope, series, frame), cellOf(frame.period)},
                    span));
            }
        }
    }
}

void fillFrames(const Scope& scope, Table& table) {
    const Shown ifDeadline = hasDeadlines(scope) ? Always : JsonOnly;
    const bool hasPower = totalEnergy(scope.trace, scope.range).has_value();
    table.column("deadline_misses").shown = ifDeadline;
    table.column("energy_j").shown = hasPower ? Always : JsonOnly;
    table.whyEmpty = kNoFrames;
    table.note =
        "The period is the mean time from one frame's end to the next. The latency is the median, and \"If "
        "alone\" "
        "an estimate of it with no other process on the GPU. Both leave out the warm-up.";
    table.note += hasPower ? " Energy is an estimate of all that was drawn from one frame to the next." : "";
    for (const FrameSeries& series : framesOf(scope)) {
        if (const auto sum = summariseFrames(scope, series)) {
            const bool isPaced = series.pace.isPaced == true;
            table.rows.push_back(scope.gpuProcessRow(
                scope.trace.gpuProcess(series.gpuProcess),
                {series.name,
                 std::ssize(sum->frames),
                 cellOf(sum->period),
                 sum->p50,
                 sum->p99,
                 sum->slowest.length(),
                 sum->aloneP50,
                 "estimated",
                 cellOf(deadlinesOf(scope)[series.process]),
                 cellOf(sum->misses),
                 cellOf(series.pace.isPaced),
                 isPaced ? Cell(series.pace.beat) : Cell(),
                 isPaced ? Cell(droppedIn(series, sum->frames)) : Cell(),
                 std::ranges::count_if(sum->frames,
                                       [&](const Frame& frame) { return &frame < series.steady().data(); }),
                 std::int64_t{sum->steady[sum->steady.size() / 2].kernels},
                 cellOf(joulesPerFrame(scope.trace, sum->steady)),
                 onGpuCell(scope, series.gpuProcess, meanOf(sum->steady, &Frame::onGpu)),
                 meanOf(sum->steady, &Frame::lost),
                 meanOf(sum->steady, &Frame::copying),
                 meanOf(sum->steady, &Frame::idle),
                 series.origin == FrameSeries::Origin::Nvtx ? "nvtx" : "launches"},
                sum->slowest));
        }
    }
}

void fillFrameTimes(const Scope& scope, Table& table) {
    listFrames(scope, table, false);
    table.whyEmpty = kNoFrames;
}

void fillDeadlineMisses(const Scope& scope, Table& table) {
    const std::vector<Deadline>& deadlines = scope.analysis.options.deadlines;
    listFrames(scope, table, true);
    table.title = deadlines.size() == 1 ? "Frames over " + formatDuration(deadlines[0].time) : table.title;
    table.whyEmpty =
        hasDeadlines(scope) ? "No frame missed the deadline." : "No deadline was given; use --deadline.";
    std::ranges::stable_sort(table.rows, std::greater(),
                             [](const Row& row) { return row.evidence->length(); });
}

}  // namespace

const TableSpec kFramesTable{
    .name = "frames",
    .title = "Frames",
    .meaning = "Each series of frames.",
    .columns = ofGpuProcess(
        {{{"name", "Frame"}, "The program's own range, or step or token"},
         {{"count", "Count", Count}, "How many there were"},
         {{"period_ns", "Period", Duration}, "The mean time from one frame's end to the next one's"},
         {{"p50_ns", "Latency", Duration}, "The median latency"},
         {{"p99_ns", "p99", Duration}, "The 99th percentile"},
         {{"max_ns", "Max", Duration, WhereThereIsRoom}, "The longest"},
         {{"alone_p50_ns", "If alone", Duration}, "The median without rivals"},
         {{"alone_source", "", Text, JsonOnly}, "How that is known"},
         {{"deadline_ns", "", Duration, JsonOnly}, "The --deadline"},
         {{"deadline_misses", "Late", Count, Always, "–"}, "How many exceeded --deadline"},
         {{"paced", "Paced"}, "Whether a clock sets the period; null if the trace cannot tell", YesOrNo},
         {{"beat_ns", "", Duration, JsonOnly}, "The clock's period, if it is paced"},
         {{"dropped", "Dropped", Count, WhereThereIsRoom, "–"},
          "The ticks of that clock on which no frame began"},
         {{"warm_up", "", Count, JsonOnly}, "How many of the frames are warm-up, which the times leave out"},
         {{"kernels", "Kernels", Count, WhereThereIsRoom}, "The kernels of a usual frame"},
         {{"energy_j", "Energy", Joules}, "The machine's energy per frame"},
         {{"mean.on_gpu_ns", "Mean on GPU", Duration, WhereThereIsRoom},
          "Kernel time within the process's stays"},
         {{"mean.lost_ns", "Mean lost", Duration, WhereThereIsRoom}, "Time lost to rivals"},
         {{"mean.copying_ns", "Mean copying", Duration, WhereThereIsRoom}, "Time spent copying"},
         {{"mean.idle_ns", "Mean idle", Duration, WhereThereIsRoom}, "Time with no GPU work"},
         {{"found_by", "Found by", Text, WhereThereIsRoom}, "nvtx or launches"}}),
    .fill = fillFrames};

const TableSpec kFrameTimesTable{.name = "frame_times",
                                 .title = "Each frame",
                                 .meaning = "Each frame.",
                                 .columns = frameColumns(),
                                 .fill = fillFrameTimes,
                                 .isUsual = false};

const TableSpec kDeadlineMissesTable{.name = "deadline_misses",
                                     .title = "Late frames",
                                     .meaning = "The frames that exceed --deadline, the slowest first.",
                                     .columns = frameColumns(),
                                     .fill = fillDeadlineMisses};

std::optional<FrameSummary> summariseFrames(const Scope& scope, const FrameSeries& series) {
    FrameSummary summary{startingIn(std::span(series.frames), scope.range)};
    if (summary.frames.empty()) {
        return std::nullopt;
    }
    const auto steady = startingIn(series.steady(), scope.range);
    summary.steady = steady.empty() ? summary.frames : steady;
    std::vector<Nanos> latencies;
    std::vector<Nanos> alone;
    for (const Frame& frame : summary.steady) {
        latencies.push_back(spanOf(frame).length());
        alone.push_back(what_if::latencyAloneOf(scope, series, frame));
    }
    summary.slowest = spanOf(summary.steady[std::ranges::max_element(latencies) - latencies.begin()]);
    summary.period = periodOf(summary.steady);
    summary.p50 = quantile(latencies, 0.5);
    summary.p99 = quantile(latencies, 0.99);
    summary.aloneP50 = quantile(alone, 0.5);
    if (const auto deadline = deadlinesOf(scope)[series.process]) {
        summary.misses = std::ranges::count_if(
            summary.frames, [&](const Frame& frame) { return spanOf(frame).length() > *deadline; });
        summary.missesIfAlone = std::ranges::count_if(summary.frames, [&](const Frame& frame) {
            return what_if::latencyAloneOf(scope, series, frame) > *deadline;
        });
    }
    return summary;
}

}  // namespace slicescope
