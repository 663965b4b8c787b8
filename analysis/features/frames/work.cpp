#include "analysis/features/frames/work.h"

#include <numeric>

#include "analysis/model/sorting.h"

namespace slicescope::frames {

WorkList::WorkList(const Trace& trace, GpuProcessId gpuProcess, Span range)
    : trace_(trace), gpuProcess_(trace.gpuProcess(gpuProcess)) {
    const auto kernels = startingIn(gpuProcess_.kernels(), range);
    const auto transfers = startingIn(gpuProcess_.transfers(), range);
    order_.resize(kernels.size() + transfers.size());
    const auto middle = order_.begin() + std::ssize(kernels);
    std::iota(order_.begin(), middle, static_cast<WorkId>(kernels.data() - gpuProcess_.kernels().data()));
    std::iota(middle, order_.end(), transfers.empty() ? 0 : idOf(gpuProcess_, transfers.front()));
    const auto issuedBefore = [&](WorkId a, WorkId b) {
        const Work first = (*this)[a];
        const Work second = (*this)[b];
        return std::pair(first.issued(), first.span.start) < std::pair(second.issued(), second.span.start);
    };
    // Each part is in order of its starts already, and looking up a launch once for each is far quicker.
    const auto sortByIssue = [&](auto work, auto ids) {
        std::vector<Nanos> issued(work.size());
        std::ranges::transform(work, issued.begin(), [&](const auto& item) {
            const Call* call = gpuProcess_.callOf(item);
            return call != nullptr ? std::min(call->start, item.start) : item.start;
        });
        const WorkId first = ids.empty() ? 0 : ids.front();
        sortNearlySorted(ids, [&](WorkId a, WorkId b) {
            return std::pair(issued[a - first], a) < std::pair(issued[b - first], b);
        });
    };
    sortByIssue(kernels, std::span(order_.begin(), middle));
    sortByIssue(transfers, std::span(middle, order_.end()));
    std::inplace_merge(order_.begin(), middle, order_.end(), issuedBefore);
}

}  // namespace slicescope::frames
