#include "analysis/model/span.h"

namespace slicescope {

SpanSet SpanSet::of(std::vector<Span> spans) {
    std::ranges::sort(spans, {}, &Span::start);
    SpanSet set;
    for (const Span span : spans) {
        set.append(span);
    }
    return set;
}

void SpanSet::append(Span span, Nanos bridge) {
    if (span.empty()) {
        return;
    }
    if (!spans_.empty() && span.start <= spans_.back().end + bridge) {
        spans_.back().end = std::max(spans_.back().end, span.end);
        return;
    }
    lengthBefore_.push_back(spans_.empty() ? 0 : lengthBefore_.back() + spans_.back().length());
    spans_.push_back(span);
}

Nanos SpanSet::coverage(Span range) const {
    const std::span<const Span> inside = touching(spans(), range);
    if (inside.empty() || range.empty()) {
        return 0;
    }
    const auto first = inside.data() - spans_.data();
    const Nanos whole =
        lengthBefore_[first + inside.size() - 1] - lengthBefore_[first] + inside.back().length();
    return whole - std::max<Nanos>(0, range.start - inside.front().start) -
           std::max<Nanos>(0, inside.back().end - range.end);
}

}  // namespace slicescope
