#include "analysis/io/load/trace_limits.h"
#include "collector/events/limits.h"

namespace slicescope {

std::optional<Span> findTimeWithoutStrays(const Trace& trace) {
    Span starts = trace.span().empty() ? Span{kAllTime.end, kAllTime.start} : trace.span();
    // The middle of the longest list of events.
    std::optional<Nanos> usual;
    std::size_t longest = 0;
    trace.forEachArray([&]<class Event>(std::span<const Event> events) {
        if constexpr (Timed<Event> && !LivesIn<Event, Home::Counter>) {
            if (!events.empty()) {
                starts = starts.hullWith({startOf(events.front()), startOf(events.back())});
            }
            if (events.size() > longest) {
                longest = events.size();
                usual = startOf(events[longest / 2]);
            }
        }
    });
    if (!usual) {
        return std::nullopt;
    }
    const Span kept{*usual - limits::kLongestEvent, *usual + limits::kLongestEvent};
    const bool holdsAll = kept.contains(starts.start) && kept.contains(starts.end);
    return holdsAll ? std::nullopt : std::optional(kept);
}

void StrayFilter::take(AnyEvent event) {
    std::visit(
        [&]<class Event>(const Event* one) {
            Event passed = *one;
            if constexpr (Timed<Event>) {
                startOf(passed) = kept_.contains(startOf(passed)) ? startOf(passed) : 0;
            }
            next_.add(passed);
        },
        event);
}

}  // namespace slicescope
