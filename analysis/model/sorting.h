#pragma once

#include <algorithm>
#include <span>

namespace slicescope {

/// Events arrive nearly in order, where insertion is linear and a general sort is not. Once it has
/// cost more than a few moves an event, the general sort takes over.
template <class Event, class Before>
void sortNearlySorted(std::span<Event> events, Before before) {
    std::size_t movesLeft = 8 * events.size();
    for (std::size_t next = 1; next < events.size(); ++next) {
        for (std::size_t at = next; at > 0 && before(events[at], events[at - 1]); --at) {
            if (movesLeft-- == 0) {
                std::sort(events.begin(), events.end(), before);
                return;
            }
            std::swap(events[at], events[at - 1]);
        }
    }
}

}  // namespace slicescope
