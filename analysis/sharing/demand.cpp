#include "analysis/sharing/demand.h"

namespace slicescope {

SpanSet demandOf(const Tenant& tenant) {
    // No switch fits into a pause this short, and bridging them saves a span for every kernel.
    constexpr Nanos kPause = 10'000;
    std::vector<Span> merged;
    forEachReadyKernel(tenant, [&](const Kernel& kernel, Nanos ready) {
        Span span{ready, kernel.end};
        for (; !merged.empty() && merged.back().end + kPause >= span.start; merged.pop_back()) {
            span = {std::min(span.start, merged.back().start), std::max(span.end, merged.back().end)};
        }
        merged.push_back(span);
    });
    SpanSet demand;
    for (const Span& span : merged) {
        demand.append(span);
    }
    return demand;
}

}  // namespace slicescope
