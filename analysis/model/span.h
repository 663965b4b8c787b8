#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "collector/events/events.h"

namespace slicescope {

/// Half-open: spans that touch do not overlap.
struct Span {
    Nanos start = 0;
    Nanos end = 0;

    Nanos length() const { return end - start; }
    bool empty() const { return end <= start; }
    bool contains(Nanos time) const { return start <= time && time < end; }
    /// Has length 0 if the two are disjoint.
    Span clippedTo(Span bounds) const {
        const Nanos from = std::max(start, bounds.start);
        return {from, std::max(from, std::min(end, bounds.end))};
    }
    /// The shortest span that holds both.
    Span hullWith(Span other) const { return {std::min(start, other.start), std::max(end, other.end)}; }
    bool operator==(const Span&) const = default;
};

/// Holds every time that a Trace accepts, and its length still fits in Nanos.
inline constexpr Span kAllTime{-(Nanos{1} << 61), Nanos{1} << 62};

template <class Event>
Span spanOf(const Event& event) {
    if constexpr (requires { event.time; }) {
        return {event.time, event.time};
    } else {
        return {event.start, event.end};
    }
}

/// The shortest span that holds events that are sorted by start. There must be one.
template <class Event>
Span hullOfSorted(std::span<const Event> events) {
    return {events.front().start, std::ranges::max(events, {}, &Event::end).end};
}

/// Makes a hull hold the span too. It is unset until it has been given one.
inline void widenHull(std::optional<Span>& hull, Span span) { hull = hull ? hull->hullWith(span) : span; }

/// Of events sorted by start, those that start before the time. Quickest when they are few, as most
/// answers are: it doubles its reach from the front before it bisects.
template <class Event>
std::span<const Event> startingBefore(std::span<const Event> events, Nanos time) {
    std::size_t reach = 1;
    while (reach < events.size() && events[reach].start < time) {
        reach *= 2;
    }
    const auto near = events.first(std::min(reach, events.size()));
    return {events.begin(), std::ranges::lower_bound(near, time, {}, &Event::start)};
}

/// Of events sorted by start, those that start in the range.
template <class Event>
std::span<const Event> startingIn(std::span<const Event> events, Span range) {
    return startingBefore<Event>(
        {std::ranges::lower_bound(events, range.start, {}, &Event::start), events.end()}, range.end);
}

/// Of sorted events that do not overlap each other, those that reach into the range.
template <class Event>
std::span<const Event> touching(std::span<const Event> events, Span range) {
    return startingBefore<Event>(
        {std::ranges::upper_bound(events, range.start, {}, &Event::end), events.end()}, range.end);
}

/// Visits the union of events that are sorted by start, clipped to the range, without storing it.
template <class Event, class Visit>
void forEachBusySpan(std::span<const Event> events, Span range, Visit visit) {
    Span open{range.start, range.start};
    for (const Event& event : events) {
        const Span part = spanOf(event).clippedTo(range);
        if (event.start >= range.end) {
            break;
        }
        if (part.start > open.end) {
            if (!open.empty()) {
                visit(open);
            }
            open = part;
        }
        open.end = std::max(open.end, part.end);
    }
    if (!open.empty()) {
        visit(open);
    }
}

/// A set of instants, kept as sorted spans that neither overlap nor touch.
class SpanSet {
public:
    /// The union of spans in any order.
    static SpanSet of(std::vector<Span> spans);

    /// Spans must come in order of their starts. One that begins within `bridge` of the last joins it.
    void append(Span span, Nanos bridge = 0);

    std::span<const Span> spans() const { return spans_; }
    bool empty() const { return spans_.empty(); }
    bool contains(Nanos time) const { return !touching(spans(), {time, time + 1}).empty(); }
    /// How much of the range is in the set, in logarithmic time.
    Nanos coverage(Span range) const;

    /// Visits the parts of the range that are not in the set.
    template <class Visit>
    void forEachHole(Span range, Visit visit) const {
        Nanos from = range.start;
        for (const Span& span : touching(spans(), range)) {
            if (span.start > from) {
                visit(Span{from, span.start});
            }
            from = span.end;
        }
        if (from < range.end) {
            visit(Span{from, range.end});
        }
    }

    /// Answers coverage() in constant time where ranges come in order of their starts, and most lie
    /// within one span or between two, as kernels do with stays.
    class Cursor {
    public:
        explicit Cursor(const SpanSet& set, Span within = kAllTime)
            : set_(set), ahead_(touching(set.spans(), within)) {}

        Nanos coverage(Span range) {
            while (!ahead_.empty() && ahead_.front().end <= range.start) {
                ahead_ = ahead_.subspan(1);
            }
            if (ahead_.size() > 2 && ahead_[2].start < range.end) {
                return set_.coverage(range);
            }
            Nanos covered = 0;
            for (const Span& span : ahead_.first(std::min<std::size_t>(2, ahead_.size()))) {
                covered += range.clippedTo(span).length();
            }
            return covered;
        }

    private:
        const SpanSet& set_;
        std::span<const Span> ahead_;
    };

private:
    std::vector<Span> spans_;
    std::vector<Nanos> lengthBefore_;
};

}  // namespace slicescope
