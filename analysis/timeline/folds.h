#pragma once

#include <vector>

#include "analysis/model/trace.h"

namespace slicescope {

/// The pauses in which nothing was recorded, each drawn at one short length. Folded times are as far apart as
/// they look.
class Folds {
public:
    Folds() = default;
    /// The spans must be sorted, apart, and longer than `width`.
    Folds(SpanSet spans, Nanos width);

    const SpanSet& set() const { return set_; }
    Nanos folded(Nanos time) const;
    Nanos unfolded(Nanos time) const;
    Span folded(Span span) const { return {folded(span.start), folded(span.end)}; }
    Span unfolded(Span span) const { return {unfolded(span.start), unfolded(span.end)}; }

private:
    SpanSet set_;
    Nanos width_ = 0;
    /// Where each begins, in folded time.
    std::vector<Nanos> starts_;
};

/// Where a process had paused the recording and no other was being recorded.
Folds foldsOf(const Trace& trace);

}  // namespace slicescope
