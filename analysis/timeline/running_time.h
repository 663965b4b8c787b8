#pragma once

#include <vector>

#include "analysis/model/span.h"

namespace slicescope {

/// For how long a process's kernels really ran in any span, in logarithmic time and under two bytes for
/// each kernel.
class RunningTime {
public:
    /// The kernels are sorted by start. They and the process's stays must outlive it.
    RunningTime(std::span<const Kernel> kernels, const SpanSet& held);

    Nanos before(Nanos time) const;
    Nanos within(Span span) const { return before(span.end) - before(span.start); }

private:
    static constexpr std::size_t kBlock = 32;

    /// Of the kernels before a block: their time, and the latest of their ends.
    struct Sum {
        Nanos running = 0;
        Nanos reach = kAllTime.start;

        void add(const Kernel& kernel, SpanSet::Cursor& held);
    };

    std::span<const Kernel> kernels_;
    std::vector<Nanos> starts_;
    std::vector<Sum> sums_;
    /// Where each block lies among the stays, since a search would cost more than the block.
    std::vector<SpanSet::Cursor> cursors_;
};

}  // namespace slicescope
