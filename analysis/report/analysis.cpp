#include "analysis/report/analysis.h"

#include "analysis/memory/managed_memory.h"
#include "analysis/report/format.h"
#include "analysis/sharing/sharing.h"
#include "analysis/sharing/switch_records.h"
#include "analysis/stalls/stalls.h"
#include "collector/events/error.h"

namespace slicescope {

Analysis analyse(Trace trace, AnalysisOptions options) {
    constexpr Span kUsableSlices{100'000, 10'000'000'000};
    if (options.slice && !kUsableSlices.contains(*options.slice)) {
        throw Error("--slice " + formatDuration(*options.slice) +
                    " is no GPU's time slice. Give one from 100us to under 10s.");
    }
    Analysis analysis{std::move(trace), std::move(options)};
    analysis.sharing = analyseSharing(analysis.trace, analysis.options.slice);
    analysis.memory = analyseMemory(analysis.trace, analysis.options.coherencyCost);
    // The probe's launches repeat, but each runs for a fixed time by the clock, alone or not.
    if (isProbeTrace(analysis.trace)) {
        analysis.stalls.resize(analysis.trace.tenants().size());
        return analysis;
    }
    const std::string& wanted = analysis.options.frameName;
    analysis.frames = findFrames(analysis.trace, analysis.sharing, wanted);
    if (analysis.frames.empty() && !wanted.empty()) {
        throw Error("no NVTX range that launches GPU work is named '" + wanted +
                    "', and no kernel's name contains it. Leave --frame out to have frames found.");
    }
    analysis.stalls = analyseStalls(analysis.trace, analysis.sharing, analysis.frames);
    return analysis;
}

}  // namespace slicescope
