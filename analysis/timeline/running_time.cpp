#include "analysis/timeline/running_time.h"

namespace slicescope {

void RunningTime::Sum::add(const Kernel& kernel, SpanSet::Cursor& held) {
    if (kernel.end > reach) {
        running += held.coverage({std::max(kernel.start, reach), kernel.end});
        reach = kernel.end;
    }
}

RunningTime::RunningTime(std::span<const Kernel> kernels, const SpanSet& held) : kernels_(kernels) {
    SpanSet::Cursor cursor(held);
    // The other may be far ahead, at the end of a long kernel.
    SpanSet::Cursor atStart(held);
    Sum sum;
    for (std::size_t index = 0; index < kernels.size(); ++index) {
        if (index % kBlock == 0) {
            starts_.push_back(kernels[index].start);
            sums_.push_back(sum);
            atStart.coverage({kernels[index].start, kernels[index].start});
            cursors_.push_back(atStart);
        }
        sum.add(kernels[index], cursor);
    }
}

Nanos RunningTime::before(Nanos time) const {
    const std::size_t begun = std::ranges::lower_bound(starts_, time) - starts_.begin();
    if (begun == 0) {
        return 0;
    }
    Sum sum = sums_[begun - 1];
    SpanSet::Cursor cursor = cursors_[begun - 1];
    SpanSet::Cursor atTime = cursor;
    for (std::size_t index = (begun - 1) * kBlock; index < kernels_.size() && kernels_[index].start < time;
         ++index) {
        sum.add(kernels_[index], cursor);
    }
    return sum.running - (sum.reach > time ? atTime.coverage({time, sum.reach}) : 0);
}

}  // namespace slicescope
