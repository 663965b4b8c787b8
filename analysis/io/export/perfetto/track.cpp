#include "analysis/io/export/perfetto/track.h"

namespace slicescope::perfetto {

std::size_t Track::laneFor(Span span) {
    if (span.empty()) {
        return 0;
    }
    while (!open_.empty() && open_.back() <= span.start) {
        open_.pop_back();
    }
    if (open_.empty() || (nests_ && span.end <= open_.back())) {
        open_.push_back(span.end);
        return 0;
    }
    for (; !busyUntil_.empty() && busyUntil_.top().first <= span.start; busyUntil_.pop()) {
        free_.push(busyUntil_.top().second);
    }
    if (free_.empty()) {
        free_.push(busyUntil_.size() + 1);
    }
    const std::size_t lane = free_.top();
    free_.pop();
    busyUntil_.emplace(span.end, lane);
    return lane;
}

}  // namespace slicescope::perfetto
