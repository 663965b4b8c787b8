#pragma once

#include <queue>
#include <string>

#include "analysis/model/span.h"

namespace slicescope::perfetto {

/// Events of one kind and owner. Viewers drop an event that crosses another's end in the same lane, so a
/// track takes as many lanes as it needs.
class Track {
public:
    /// Only where events `nest` may one lie within another in the same lane.
    Track(std::int64_t process, std::string title, bool nests)
        : pid(process), name(std::move(title)), nests_(nests) {}

    /// Counts from 0. Spans must come in order of their starts, the longer first.
    std::size_t laneFor(Span span);

    std::int64_t pid;
    std::string name;
    /// The encoder's number for each lane.
    std::vector<std::size_t> lanes;

private:
    template <class Value>
    using MinHeap = std::priority_queue<Value, std::vector<Value>, std::greater<>>;

    bool nests_;
    /// The ends of the events that are open in lane 0, the outermost first.
    std::vector<Nanos> open_;
    /// Of the further lanes.
    MinHeap<std::pair<Nanos, std::size_t>> busyUntil_;
    MinHeap<std::size_t> free_;
};

}  // namespace slicescope::perfetto
