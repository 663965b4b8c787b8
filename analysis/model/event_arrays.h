#pragma once

#include <span>
#include <tuple>

#include "collector/events/event_array.h"
#include "collector/events/events.h"

namespace slicescope {

template <class Event, Home kHome>
concept LivesIn = Descriptor<Event>::traits.home == kHome;

/// An array for each kind of event that has this home. Whatever has a time is sorted by it.
template <Home kHome>
class EventArrays {
public:
    template <class Event>
        requires LivesIn<Event, kHome>
    std::span<const Event> events() const {
        return std::get<EventArray<Event>>(arrays_).view();
    }

    /// Passes the span of each kind, in the order of EventKinds.
    template <class Visit>
    void forEachKind(Visit visit) const {
        EventKinds::forEach([&]<class Event>() {
            if constexpr (LivesIn<Event, kHome>) {
                visit(events<Event>());
            }
        });
    }

private:
    friend class TraceBuilder;

    template <class Event>
    EventArray<Event>& array() {
        return std::get<EventArray<Event>>(arrays_);
    }

    template <class Event>
    using ArrayOrNothing =
        std::conditional_t<LivesIn<Event, kHome>, EventArray<Event>, std::type_identity<Event>>;
    EventKinds::Map<std::tuple, ArrayOrNothing> arrays_;
};

}  // namespace slicescope
