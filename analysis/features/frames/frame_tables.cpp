#include "analysis/features/frames/frame_tables.h"

#include "analysis/features/chip/chip_tables.h"
#include "analysis/features/chip/energy.h"
#include "analysis/features/sharing/sharing_tables.h"
#include "analysis/model/statistics.h"
#include "analysis/table/format.h"

namespace slicescope {
namespace {

using enum Unit;
using enum Shown;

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

Table listFrames(const Scope& scope, std::string name, std::string title, bool onlyLate) {
    Table table = Scope::processTable(std::move(name), std::move(title),
                                      {{"name", "Frame"},
                                       {"index", "No.", Id, WhereThereIsRoom},
                                       {"start_ns", "At", Time},
                                       {"latency_ns", "Latency", Duration},
                                       {"on_gpu_ns", "On GPU", Duration},
                                       {"lost_ns", "Lost", Duration},
                                       {"copying_ns", "Copying", Duration, WhereThereIsRoom},
                                       {"idle_ns", "Idle", Duration},
                                       {"alone_ns", "If alone", Duration},
                                       {"period_ns", "Period", Duration, WhereThereIsRoom, "–"}});
    for (const FrameSeries& series : scope.analysis.frames) {
        const Nanos slowerThan =
            onlyLate ? scope.analysis.deadlines[series.process].value_or(kAllTime.end) : -1;
        for (const Frame& frame : startingIn(std::span(series.frames), scope.range)) {
            if (const Span span = spanOf(frame); span.length() > slowerThan) {
                table.rows.push_back(
                    scope.processRow(series.process,
                                     {series.name, &frame - series.frames.data(), frame.start, span.length(),
                                      onGpuCell(scope, series.gpuProcess, frame.onGpu), frame.lost,
                                      frame.copying, frame.idle, frame.alone, cellOf(frame.period)},
                                     span));
            }
        }
    }
    return table;
}

}  // namespace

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
        alone.push_back(frame.alone);
    }
    summary.slowest = spanOf(summary.steady[std::ranges::max_element(latencies) - latencies.begin()]);
    summary.period = periodOf(summary.steady);
    summary.p50 = quantile(latencies, 0.5);
    summary.p99 = quantile(latencies, 0.99);
    summary.aloneP50 = quantile(alone, 0.5);
    if (const auto deadline = scope.analysis.deadlines[series.process]) {
        summary.misses = std::ranges::count_if(
            summary.frames, [&](const Frame& frame) { return spanOf(frame).length() > *deadline; });
        summary.missesIfAlone = std::ranges::count_if(
            summary.frames, [&](const Frame& frame) { return frame.alone > *deadline; });
    }
    return summary;
}

Table framesTable(const Scope& scope) {
    const Shown ifDeadline = scope.analysis.options.deadlines.empty() ? JsonOnly : Always;
    const bool hasPower = totalEnergy(scope.trace, scope.range).has_value();
    Table table = Scope::processTable("frames", "Frames",
                                      {{"gpu", "", Id, JsonOnly},
                                       {"name", "Frame"},
                                       {"count", "Count", Count},
                                       {"period_ns", "Period", Duration},
                                       {"p50_ns", "Latency", Duration},
                                       {"p99_ns", "p99", Duration},
                                       {"max_ns", "Max", Duration, WhereThereIsRoom},
                                       {"alone_p50_ns", "If alone", Duration},
                                       {"alone_source", "", Text, JsonOnly},
                                       {"deadline_ns", "", Duration, JsonOnly},
                                       {"deadline_misses", "Late", Count, ifDeadline, "–"},
                                       {"paced", "Paced"},
                                       {"beat_ns", "", Duration, JsonOnly},
                                       {"dropped", "Dropped", Count, WhereThereIsRoom, "–"},
                                       {"warm_up", "", Count, JsonOnly},
                                       {"kernels", "Kernels", Count, WhereThereIsRoom},
                                       {"energy_j", "Energy", Joules, hasPower ? Always : JsonOnly},
                                       {"mean.on_gpu_ns", "Mean on GPU", Duration, WhereThereIsRoom},
                                       {"mean.lost_ns", "Mean lost", Duration, WhereThereIsRoom},
                                       {"mean.copying_ns", "Mean copying", Duration, WhereThereIsRoom},
                                       {"mean.idle_ns", "Mean idle", Duration, WhereThereIsRoom},
                                       {"found_by", "Found by", Text, WhereThereIsRoom}});
    table.whyEmpty = kNoFrames;
    table.note =
        "The period is the mean time from one frame's end to the next. The latency is the median, and \"If "
        "alone\" "
        "an estimate of it with no other process on the GPU. Both leave out the warm-up.";
    table.note += hasPower ? " Energy is an estimate of all that was drawn from one frame to the next." : "";
    for (const FrameSeries& series : scope.analysis.frames) {
        if (const auto sum = summariseFrames(scope, series)) {
            const bool isPaced = series.pace.isPaced == true;
            table.rows.push_back(scope.processRow(
                series.process,
                {std::int64_t{scope.trace.gpuProcess(series.gpuProcess).gpu()},
                 series.name,
                 std::ssize(sum->frames),
                 cellOf(sum->period),
                 sum->p50,
                 sum->p99,
                 sum->slowest.length(),
                 sum->aloneP50,
                 "estimated",
                 cellOf(scope.analysis.deadlines[series.process]),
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
    return table;
}

Table frameTimesTable(const Scope& scope) {
    Table table = listFrames(scope, "frame_times", "Each frame", false);
    table.whyEmpty = kNoFrames;
    return table;
}

Table deadlineMissesTable(const Scope& scope) {
    const std::vector<Deadline>& deadlines = scope.analysis.options.deadlines;
    Table table = listFrames(
        scope, "deadline_misses",
        deadlines.size() == 1 ? "Frames over " + formatDuration(deadlines[0].time) : "Late frames", true);
    table.whyEmpty =
        deadlines.empty() ? "No deadline was given; use --deadline." : "No frame missed the deadline.";
    std::ranges::stable_sort(table.rows, std::greater(),
                             [](const Row& row) { return row.evidence->length(); });
    return table;
}

}  // namespace slicescope
