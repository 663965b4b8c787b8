#include "analysis/model/lanes.h"

namespace slicescope {

void LanePacker::add(std::uint32_t index) {
    const Span span = events_[index];
    // An instant is sorted after an event that starts with it, yet overlaps nothing: it fits in front.
    if (span.empty() && !lanes_.empty() && events_[lanes_[latestLane_].back()].start == span.start) {
        lanes_[latestLane_].insert(lanes_[latestLane_].end() - 1, index);
        return;
    }
    for (; !busyUntil_.empty() && busyUntil_.top().first <= span.start; busyUntil_.pop()) {
        free_.push(busyUntil_.top().second);
    }
    if (free_.empty()) {
        free_.push(lanes_.size());
        lanes_.emplace_back();
    }
    latestLane_ = free_.top();
    free_.pop();
    lanes_[latestLane_].push_back(index);
    busyUntil_.emplace(span.end, latestLane_);
}

std::vector<Lane> LanePacker::finish() {
    std::vector<Lane> lanes;
    lanes.reserve(lanes_.size());
    for (std::vector<std::uint32_t>& indexes : lanes_) {
        indexes.shrink_to_fit();
        lanes.emplace_back(events_, std::move(indexes));
    }
    return lanes;
}

}  // namespace slicescope
