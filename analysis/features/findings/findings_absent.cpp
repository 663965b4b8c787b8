#include <fmt/format.h>

#include "analysis/features/findings/costs.h"
#include "analysis/features/findings/findings.h"
#include "analysis/features/stalls/stall_names.h"
#include "analysis/model/statistics.h"
#include "analysis/table/format.h"

namespace slicescope {
namespace {

struct Idling {
    double share = 0;
    GpuProcessId gpuProcess = 0;
    GapCause cause = GapCause::Unknown;
};

template <class Counts>
Idling largestWait(const Scope& scope, Counts counts) {
    Idling largest;
    for (GpuProcessId id = 0; id < stallTotalsOf(scope).size(); ++id) {
        const StallTotals& totals = stallTotalsOf(scope)[id];
        for (std::size_t index = 0; index < kGapCauses && scope.shows(id); ++index) {
            const Idling wait{fractionOf(totals.steadyGaps.at(index), totals.recorded), id,
                              static_cast<GapCause>(index)};
            largest = counts(wait.cause) && wait.share > largest.share ? wait : largest;
        }
    }
    return largest;
}

std::string whyNoFinding(const Scope& scope, const Idling& wait) {
    using enum GapCause;
    if (wait.cause == Sync) {
        return "That is no flaw in itself. If its next work does not need the result, it can launch that "
               "before it waits.";
    }
    if (wait.cause == Copy || wait.cause == Dispatch || wait.cause == Event) {
        return "That is no flaw in itself: the trace cannot tell whether the program needs it.";
    }
    if (wait.cause == ModuleLoad || wait.cause == Profiler) {
        return "A longer run without the profiler would have less of that.";
    }
    if (stallsOf(scope)[wait.gpuProcess].rhythm.pace.isPaced == true) {
        return "It keeps up with its clock all the same, and --deadline says what is too late.";
    }
    return std::ranges::count(framesOf(scope), wait.gpuProcess, &FrameSeries::gpuProcess) == 0
               ? "With no loop in the trace, that may be set-up that happens only once."
               : "By our estimate, a remedy would save under 2% of its run.";
}

}  // namespace

std::string explainNoFindings(const Scope& scope) {
    // So much time could hide any flaw worth having.
    constexpr double kMuch = 0.1;
    const Idling unknown = largestWait(scope, [](GapCause cause) { return cause == GapCause::Unknown; });
    const Idling known = largestWait(
        scope, [](GapCause cause) { return cause != GapCause::Unknown && cause != GapCause::Headroom; });
    std::string text;
    if (unknown.share >= kMuch) {
        text = fmt::format("There is no verdict: the trace does not explain {} of the steady part of {}. ",
                           formatPercent(unknown.share), scope.labelOf(unknown.gpuProcess));
    } else if (!scope.trace.complete()) {
        text = "There is no verdict, because the trace is incomplete. ";
    }
    if (known.share >= kLeastCost) {
        text +=
            fmt::format("{} spent {} of its steady part {}. {} ", scope.labelOf(known.gpuProcess),
                        formatPercent(known.share), nameOf(known.cause).phrase, whyNoFinding(scope, known));
    }
    for (GpuProcessId id = 0; id < usageOf(scope).size() && text.empty(); ++id) {
        const Nanos lost = usageOf(scope)[id].lost();
        if (scope.shows(id) && lost > 0) {
            text = fmt::format("{} lost {} to other processes, which delayed its steady part by under 2%. ",
                               scope.labelOf(id), formatDuration(lost));
        }
    }
    return text.empty() ? "Nothing found: no known flaw cost a process as much as 2% of its steady part."
                        : text.substr(0, text.size() - 1);
}

}  // namespace slicescope
