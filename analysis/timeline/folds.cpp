#include "analysis/timeline/folds.h"

#include "analysis/features/sharing/usage.h"
#include "analysis/model/statistics.h"

namespace slicescope {

Folds::Folds(SpanSet spans, Nanos width) : set_(std::move(spans)), width_(width) {
    for (Nanos saved = 0; const Span span : set_.spans()) {
        starts_.push_back(span.start - saved);
        saved += span.length() - width;
    }
}

Nanos Folds::folded(Nanos time) const {
    const std::size_t begun =
        std::ranges::upper_bound(set_.spans(), time, {}, &Span::start) - set_.spans().begin();
    if (begun == 0) {
        return time;
    }
    const Span fold = set_.spans()[begun - 1];
    return starts_[begun - 1] + (time < fold.end
                                     ? scaled(width_, fractionOf(time - fold.start, fold.length()))
                                     : width_ + time - fold.end);
}

Nanos Folds::unfolded(Nanos time) const {
    const std::size_t begun = std::ranges::upper_bound(starts_, time) - starts_.begin();
    if (begun == 0) {
        return time;
    }
    const Span fold = set_.spans()[begun - 1];
    const Nanos into = time - starts_[begun - 1];
    return into < width_ ? fold.start + scaled(fold.length(), fractionOf(into, width_))
                         : fold.end + into - width_;
}

Folds foldsOf(const Trace& trace) {
    std::vector<Span> paused;
    std::vector<Span> recorded;
    for (const ProcessId process : allIds<ProcessId>(trace.catalog().processes().size())) {
        std::ranges::copy(trace.host(process).paused().spans(), std::back_inserter(paused));
    }
    if (paused.empty()) {
        return {};
    }
    for (const ProcessId process : allIds<ProcessId>(trace.catalog().processes().size())) {
        const SpanSet own = recordedTimeOf(trace, process);
        std::ranges::copy(own.spans(), std::back_inserter(recorded));
    }
    // Work that was launched before a pause runs on into it.
    for (const GpuProcess& gpuProcess : trace.gpuProcesses()) {
        for (const Span pause : trace.host(gpuProcess.process()).paused().spans()) {
            if (const auto late = startingIn(gpuProcess.kernels(), pause); !late.empty()) {
                recorded.push_back({pause.start, late.back().end});
            }
        }
    }
    std::ranges::transform(trace.jobs(), std::back_inserter(recorded), spanOf<Job>);
    const SpanSet seen = SpanSet::of(std::move(recorded));
    const SpanSet pauses = SpanSet::of(std::move(paused));
    std::vector<Span> unseen;
    for (const Span pause : pauses.spans()) {
        seen.forEachHole(pause.clippedTo(trace.span()), [&](Span hole) { unseen.push_back(hole); });
    }
    // Together they take a few percent of the picture.
    const Nanos width = seen.coverage(kAllTime) / (40 + 10 * std::ssize(unseen));
    std::erase_if(unseen, [&](Span span) { return width == 0 || span.length() < 2 * width; });
    return {SpanSet::of(std::move(unseen)), width};
}

}  // namespace slicescope
