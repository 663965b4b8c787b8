#pragma once

#include <algorithm>
#include <optional>

#include "analysis/features/stalls/stall_types.h"

namespace slicescope::stalls {

/// Splits one idle span among causes. An instant keeps the first cause that claims it, so the parts can
/// neither overlap nor leave anything out.
class GapCanvas {
public:
    struct Part {
        Span span;
        std::optional<GapCause> cause;
    };

    void reset(Span idle) { parts_.assign(1, {idle}); }
    std::span<const Part> parts() const { return parts_; }

    /// Returns how much it got.
    Nanos claim(Span span, GapCause cause) {
        Nanos claimed = 0;
        auto part =
            std::ranges::upper_bound(parts_, span.start, {}, [](const Part& one) { return one.span.end; });
        for (; part != parts_.end() && part->span.start < span.end; ++part) {
            const Span whole = part->span;
            const Span inside = whole.clippedTo(span);
            if (part->cause || inside.empty()) {
                continue;
            }
            *part = {inside, cause};
            claimed += inside.length();
            if (whole.start < inside.start) {
                part = parts_.insert(part, Part{{whole.start, inside.start}}) + 1;
            }
            if (inside.end < whole.end) {
                part = parts_.insert(part + 1, Part{{inside.end, whole.end}});
            }
        }
        return claimed;
    }

    Nanos unclaimedIn(Span span) const {
        Nanos sum = 0;
        for (const Part& part : parts_) {
            sum += part.cause ? 0 : part.span.clippedTo(span).length();
        }
        return sum;
    }

    /// Claims up to so much of the span, from its end backwards, and returns how much it got.
    Nanos claimLast(Span span, Nanos most, GapCause cause) {
        Nanos from = span.end;
        for (auto part = parts_.rbegin(); part != parts_.rend() && most > 0; ++part) {
            if (const Span free = part->span.clippedTo(span); !part->cause && !free.empty()) {
                from = std::max(free.start, free.end - most);
                most -= free.end - from;
            }
        }
        return claim({from, span.end}, cause);
    }

private:
    std::vector<Part> parts_;
};

}  // namespace slicescope::stalls
