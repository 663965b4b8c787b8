#include "analysis/model/stuck_correlations.h"

#include "analysis/model/grown_to.h"
#include "collector/events/call_kind.h"

namespace slicescope {
namespace {

/// More launches than one call makes, with the driver's calls within it and on every GPU of a machine.
constexpr std::int64_t kStuckAfter = 20;

}  // namespace

StuckCorrelations::Run& StuckCorrelations::extend(std::vector<Run>& runs, std::size_t owner,
                                                  std::uint32_t correlation) {
    Run& run = grownTo(runs, owner);
    if (correlation == 0 || correlation != run.correlation) {
        run = {correlation};
    }
    ++run.length;
    return run;
}

void StuckCorrelations::see(const Call& call, const Catalog& catalog) {
    Run& run = extend(byThread_, call.thread, call.correlation);
    // Short runs are everywhere, and classifying a name is slow.
    if (run.length <= 2 || run.launches >= kStuckAfter) {
        return;
    }
    const CallKind kind = classifyCall(catalog.functionName(call.function));
    if ((kind == CallKind::Launch || kind == CallKind::GraphLaunch) && ++run.launches == kStuckAfter) {
        ofCalls_.emplace(catalog.processOf(call.thread), call.correlation);
    }
}

void StuckCorrelations::see(const Kernel& kernel, const Catalog& catalog) {
    Run& run = extend(byStream_, kernel.stream, kernel.correlation);
    if (run.length > 1 && catalog.launches()[kernel.launch].graphNode == 0 && ++run.launches == kStuckAfter) {
        ofKernels_.emplace(catalog.processOf(kernel.stream), kernel.correlation);
    }
}

std::set<std::pair<ProcessId, std::uint32_t>> StuckCorrelations::all(const Catalog& catalog) const {
    std::set<std::pair<ProcessId, std::uint32_t>> stuck = ofCalls_;
    for (const auto& [process, correlation] : ofKernels_) {
        // Elsewhere they may be the kernels of one graph.
        if (catalog.fact(process, facts::kGraphNodes) == true) {
            stuck.emplace(process, correlation);
        }
    }
    return stuck;
}

}  // namespace slicescope
