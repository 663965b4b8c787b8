#include <fmt/format.h>

#include <numeric>

#include "analysis/features/findings/costs.h"
#include "analysis/features/frames/frame_report.h"
#include "analysis/features/stalls/stall_names.h"
#include "analysis/features/stalls/stall_report.h"
#include "analysis/model/statistics.h"
#include "analysis/table/format.h"

namespace slicescope {
namespace {

Nanos steadyIdleOf(const StallTotals& totals) {
    return std::reduce(totals.steadyGaps.begin(), totals.steadyGaps.end()) - totals.unrecorded;
}

/// The same by cause. Time that was not recorded is not idle.
std::array<Nanos, kGapCauses> idleByCause(const StallTotals& totals) {
    std::array<Nanos, kGapCauses> idle = totals.steadyGaps;
    idle.at(static_cast<std::size_t>(GapCause::Unknown)) -= totals.unrecorded;
    return idle;
}

std::string describeFrames(const Scope& scope, GpuProcessId id) {
    const auto series = std::ranges::find(framesOf(scope), id, &FrameSeries::gpuProcess);
    const auto summary = series != framesOf(scope).end() ? summariseFrames(scope, *series) : std::nullopt;
    if (!summary || !summary->period) {
        return "";
    }
    std::string text =
        fmt::format("{} finishes one \"{}\" every {}, with a latency of {}. ", scope.labelOf(id),
                    series->name, formatDuration(*summary->period), formatDuration(summary->p50));
    if (series->pace.followsInput) {
        text += "Its thread is idle between frames, so it is taken to wait for its input. ";
    } else if (series->pace.isPaced == true) {
        const auto dropped = std::ranges::count_if(series->pace.dropped,
                                                   [&](Nanos tick) { return scope.range.contains(tick); });
        text += fmt::format("Its starts keep to a clock of {}{}, so it is taken to wait for its input. ",
                            formatDuration(series->pace.beat),
                            dropped > 0 ? " and miss " + counted(dropped, "tick") : "");
    }
    return text;
}

std::string describeGaps(const Scope& scope, GpuProcessId id) {
    constexpr std::size_t kMostCauses = 3;
    const StallTotals& totals = stallTotalsOf(scope)[id];
    const Nanos idle = steadyIdleOf(totals);
    const std::array<Nanos, kGapCauses> byCause = idleByCause(totals);
    std::array<std::size_t, kGapCauses> order{};
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](std::size_t cause) { return byCause.at(cause); });
    std::vector<std::string> causes;
    for (const std::size_t cause : std::span(order).first(kMostCauses)) {
        if (20 * byCause.at(cause) >= idle) {
            causes.push_back(fmt::format("{} {}", formatDuration(byCause.at(cause)),
                                         nameOf(static_cast<GapCause>(cause)).phrase));
        }
    }
    std::string text = describeFrames(scope, id);
    if (fractionOf(idle, totals.recorded) >= kLeastCost) {
        text += fmt::format("{} had no kernel running for {} of its steady part: {}. ",
                            text.empty() ? scope.labelOf(id) : "It",
                            formatPercent(fractionOf(idle, totals.recorded)), listed(causes));
    }
    if (totals.unrecorded > 0) {
        text += fmt::format(
            "For {} of the steady part of {}, records are missing, and what the GPU did is unknown. ",
            formatPercent(fractionOf(totals.unrecorded, totals.recorded)), scope.labelOf(id));
    }
    return text.substr(0, text.size() - 1);
}

std::string describePipeline(const Scope& scope, GpuProcessId id) {
    const Pipeline& pipeline = stallTotalsOf(scope)[id].pipeline;
    if (pipeline.order == IssueOrder::None ||
        fractionOf(pipeline.possibleOverlap(), stallTotalsOf(scope)[id].recorded) < kLeastCost) {
        return "";
    }
    const char* const order =
        pipeline.order == IssueOrder::DepthFirst     ? "depth-first, one stream after another"
        : pipeline.order == IssueOrder::BreadthFirst ? "breadth-first, one step after another"
                                                     : "in a mixed order";
    return fmt::format("{} issues to {} {}. Its copies overlapped its kernels for {} of a possible {}.",
                       scope.labelOf(id), counted(std::ssize(pipeline.streams), "stream"), order,
                       formatDuration(pipeline.overlapped), formatDuration(pipeline.possibleOverlap()));
}

}  // namespace

std::vector<std::string> describeStalls(const Scope& scope) {
    constexpr std::size_t kMostGpuProcesses = 4;
    auto gpuProcesses = allIds<GpuProcessId>(stallTotalsOf(scope).size());
    std::erase_if(gpuProcesses, [&](GpuProcessId id) {
        return stallTotalsOf(scope)[id].steady.empty() || !scope.shows(id);
    });
    if (gpuProcesses.empty()) {
        return {};
    }
    std::ranges::stable_sort(gpuProcesses, std::greater(),
                             [&](GpuProcessId id) { return steadyIdleOf(stallTotalsOf(scope)[id]); });
    std::vector<std::string> paragraphs;
    for (const GpuProcessId id :
         std::span(gpuProcesses).first(std::min(gpuProcesses.size(), kMostGpuProcesses))) {
        paragraphs.push_back(describeGaps(scope, id));
        paragraphs.push_back(describePipeline(scope, id));
    }
    paragraphs.push_back(describeMissingCalls(scope));
    return paragraphs;
}

}  // namespace slicescope
