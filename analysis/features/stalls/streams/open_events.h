#pragma once

#include <span>
#include <vector>

#include "analysis/model/span.h"

namespace slicescope::stalls {

/// Of events that are sorted by start and may nest, finds those that reach into each of a series of spans.
template <class Event>
class OpenEvents {
public:
    explicit OpenEvents(std::span<const Event> events) : ahead_(events) {}

    /// The spans' starts must come in order. `onStart` gets each event once, when a span ends after its
    /// start.
    template <class OnStart>
    std::span<const Event* const> reaching(Span span, OnStart onStart) {
        std::erase_if(open_, [&](const Event* event) { return event->end <= span.start; });
        for (; !ahead_.empty() && ahead_.front().start < span.end; ahead_ = ahead_.subspan(1)) {
            onStart(ahead_.front());
            if (ahead_.front().end > span.start) {
                open_.push_back(&ahead_.front());
            }
        }
        return open_;
    }

    std::span<const Event* const> reaching(Span span) {
        return reaching(span, [](const Event&) {});
    }

private:
    std::span<const Event> ahead_;
    std::vector<const Event*> open_;
};

}  // namespace slicescope::stalls
