#include "analysis/features/what_if/edits/edit.h"
#include "analysis/model/machine_times.h"
#include "analysis/model/statistics.h"

namespace slicescope::what_if {
namespace {

bool issuesWork(CallKind kind) {
    return kind == CallKind::Launch || kind == CallKind::GraphLaunch || kind == CallKind::Copy ||
           kind == CallKind::Memset;
}

void removeFromHost(const Editing& editing, Nanos forLaunch, Nanos forCall) {
    // However dear the tracer is, the program has work of its own.
    constexpr double kMostRemoved = 0.6;
    constexpr std::uint32_t kMostCallsBetween = 1000;
    // What a link is too short for comes out of the next ones, up to the next launch.
    std::unordered_map<ThreadId, Nanos> owed;
    std::uint32_t counted = 0;
    editing.forEachLink([&](LinkId link, const LinkNote& note) {
        if (!note.isOnHost()) {
            return;
        }
        Nanos& left = owed[note.thread];
        if (note.kind == LinkKind::Call && issuesWork(editing.scope.trace.kindOf(*note.call))) {
            left = std::min(left, forLaunch) + forLaunch;
        } else if (note.kind != LinkKind::Call && note.call->correlation > counted) {
            // CUPTI numbers the calls that it does not record too.
            left += forCall * std::min(kMostCallsBetween, note.call->correlation - counted);
            counted = note.call->correlation;
        }
        const Nanos taken = std::min(left, scaled(editing.times.delays[link], kMostRemoved));
        editing.shorten(link, taken);
        left -= taken;
    });
}

}  // namespace

bool isCalibrated(const Trace& trace, ProcessId process) {
    return process != kNone && trace.catalog().fact(process, facts::kLaunchCost);
}

Edit removeTracing() {
    return [](const Editing& editing) {
        const Catalog& catalog = editing.scope.trace.catalog();
        const ProcessId process = editing.program.process;
        if (!isCalibrated(editing.scope.trace, process)) {
            return;
        }
        const double lean = byLean(editing.lean, 1.0, 1.25, 0.75);
        const Nanos launch =
            catalog.hasEstimatedTimes(process) ? 0 : scaled(editing.program.usualLaunch, lean);
        removeFromHost(
            editing,
            scaled(catalog.fact(process, facts::kLaunchCost).value_or(0), lean * machine::kCostOfAgentTime) +
                scaled(launch, machine::kCuptiCostOfALaunch),
            catalog.fact(process, facts::kHearsAllCalls) == true ? scaled(launch, machine::kCuptiCostOfACall)
                                                                 : 0);
        const Nanos forEvent = catalog.fact(process, facts::kEventCost).value_or(0);
        editing.forEachLink([&](LinkId link, const LinkNote& note) {
            if (note.kind == LinkKind::Next || note.kind == LinkKind::Cross) {
                editing.limit(
                    link, std::max(editing.times.delays[link] - forEvent, machine::kBetweenQueuedKernels));
            }
        });
    };
}

}  // namespace slicescope::what_if
