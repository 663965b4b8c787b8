#pragma once

#include <deque>
#include <functional>

#include "collector/base/monotonic_clock.h"
#include "collector/events/event_sink.h"

namespace slicescope {

/// A source of events beside the agents. It is used on the recorder's thread, and never waits before its end.
class Feed {
public:
    Feed() = default;
    Feed(const Feed&) = delete;
    Feed& operator=(const Feed&) = delete;
    virtual ~Feed() = default;

    /// Empties the source into a backlog. `isLast` takes all that is still on its way.
    virtual void gather(bool isLast) = 0;
    /// Moves the backlog to the sink, without what is older than `since`.
    virtual void deliver(Nanos since) = 0;
    /// Nothing that happens from now on is wanted.
    virtual void stop() = 0;
};

/// Bounds a backlog that is not delivered, because no program has given CUDA work yet.
template <class Event, class TimeOf>
void forgetOld(std::deque<Event>& backlog, TimeOf timeOf) {
    const Nanos oldest = monotonicNow() - 60'000'000'000;
    while (!backlog.empty() && std::invoke(timeOf, backlog.front()) < oldest) {
        backlog.pop_front();
    }
}

}  // namespace slicescope
