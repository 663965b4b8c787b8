#include <fmt/format.h>

#include "analysis/features/findings/costs.h"
#include "analysis/features/stalls/stall_report.h"
#include "analysis/features/stalls/stalls.h"
#include "analysis/features/what_if/remedies.h"
#include "analysis/table/format.h"

namespace slicescope {

std::vector<Finding> communicationFindings(const Scope& scope, std::span<const Finding> /*earlier*/) {
    std::vector<Finding> findings;
    for (GpuProcessId id = 0; id < stallTotalsOf(scope).size(); ++id) {
        const Communication found = measureCommunication(scope.trace, id, stallTotalsOf(scope)[id].steady);
        // A program that only communicates, such as a test of the links, has nothing to hide it behind.
        if (found.computingAlone == 0) {
            continue;
        }
        const std::string what = fmt::format(
            "{} communicated with other GPUs for {}, and for {} of that it computed nothing beside it.",
            scope.labelOf(id), formatDuration(found.total), formatDuration(found.exposed.total));
        if (auto finding = stallFinding(scope, id, "exposed_communication", found.exposed.total,
                                        found.exposed.longest, what)) {
            finding->advice = fmt::format(
                "Start each exchange in a stream of its own as soon as its data is ready (async_op=True, or "
                "smaller "
                "DDP buckets), which could hide up to {} behind other kernels. Or send less: accumulate "
                "gradients, or "
                "use a smaller type. A collective also lasts until the slowest rank joins it, which one "
                "rank's trace "
                "cannot show.",
                formatDuration(std::min(found.exposed.total, found.computingAlone)));
            finding->remedy = what_if::remedyOnGpu(found.exposedSpans);
            findings.push_back(std::move(*finding));
        }
    }
    return findings;
}

}  // namespace slicescope
