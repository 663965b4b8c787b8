#pragma once

#include <algorithm>
#include <vector>

#include "analysis/model/event_arrays.h"
#include "collector/events/events.h"

namespace slicescope {

/// Removes each kernel or copy that outlasts several later ones of its own stream, and counts them. A stream
/// runs its work in order, so such an end time is wrong. The events are sorted by start. `isOrdered` tells
/// whether the rule binds an event: the nodes of a graph run side by side under one stream's number.
template <class Work, class IsOrdered>
std::int64_t removeImpossibleDurations(EventArray<Work>& events, std::size_t streams, IsOrdered isOrdered) {
    // A dependent launch lets the next kernel start early, and the clocks may then put its end first.
    constexpr int kOutlasted = 3;
    // By stream: the work that reaches past the latest, each with the number that ended within it.
    std::vector<std::vector<std::pair<const Work*, int>>> state(streams);
    std::vector<const Work*> impossible;
    for (const Work& work : events.view()) {
        if (work.correlation == 0 || !isOrdered(work)) {
            continue;
        }
        auto& open = state[work.stream];
        while (!open.empty() && open.back().first->end <= work.end) {
            open.pop_back();
        }
        if (!open.empty() && open.back().first->correlation != work.correlation &&
            ++open.back().second == kOutlasted) {
            impossible.push_back(open.back().first);
        }
        open.emplace_back(&work, 0);
    }
    if (!impossible.empty()) {
        std::ranges::sort(impossible);
        events.eraseIf([&](const Work& work) { return std::ranges::binary_search(impossible, &work); });
    }
    return std::ssize(impossible);
}

}  // namespace slicescope
