#include "analysis/table/analysis.h"

#include "analysis/features/frames/process_options.h"
#include "analysis/features/memory/managed_memory.h"
#include "analysis/features/sharing/sharing.h"
#include "analysis/features/sharing/switch_records.h"
#include "analysis/features/stalls/holds.h"
#include "analysis/features/stalls/rhythm.h"
#include "analysis/model/parallel.h"
#include "analysis/table/format.h"
#include "collector/base/error.h"

namespace slicescope {

namespace {

void findFramesAndStalls(Analysis& analysis) {
    const Trace& trace = analysis.trace;
    std::vector<GpuProcessStalls>& stalls = analysis.stalls;
    const std::vector<FrameMarker> markers = frameMarkersOf(trace, analysis.options.frames);
    runInParallel(
        [&] {
            analysis.frames = findFrames(trace, analysis.sharing, namesByProcess(trace, markers));
            checkMarkersWereFound(trace, markers, analysis.frames);
            for (GpuProcessId id = 0; id < stalls.size(); ++id) {
                stalls[id].rhythm = findRhythm(trace, id, analysis.frames);
            }
        },
        [&] {
            forEachInParallel(stalls.size(), [&](std::size_t id) {
                stalls[id].holds = findHolds(trace, analysis.sharing, static_cast<GpuProcessId>(id));
            });
        });
}

}  // namespace

Span Analysis::steadyPartOf(ProcessId process) const {
    std::optional<Span> steady;
    for (GpuProcessId id = 0; id < stalls.size(); ++id) {
        if (trace.gpuProcess(id).process() == process && !stalls[id].rhythm.steady.empty()) {
            widenHull(steady, stalls[id].rhythm.steady);
        }
    }
    for (const Job& job : trace.jobs()) {
        if (job.process == process && job.kind == Job::Kind::Dla) {
            widenHull(steady, {job.submitted != 0 ? job.submitted : job.start, job.end});
        }
    }
    return steady.value_or(Span{});
}

Analysis analyse(Trace trace, AnalysisOptions options) {
    constexpr Span kUsableSlices{100'000, 10'000'000'000};
    if (options.slice && !kUsableSlices.contains(*options.slice)) {
        throw Error("--slice " + formatDuration(*options.slice) +
                    " is no GPU's time slice. Give one from 100us to under 10s.");
    }
    Analysis analysis{std::move(trace), std::move(options)};
    analysis.deadlines = deadlinesByProcess(analysis.trace, analysis.options.deadlines);
    analysis.sharing = analyseSharing(analysis.trace, analysis.options.slice);
    analysis.memory = analyseMemory(analysis.trace, analysis.options.coherencyCost);
    analysis.stalls.resize(analysis.trace.gpuProcesses().size());
    // The probe's launches repeat, but each runs for a fixed time by the clock, alone or not.
    if (!isProbeTrace(analysis.trace)) {
        findFramesAndStalls(analysis);
    }
    return analysis;
}

}  // namespace slicescope
