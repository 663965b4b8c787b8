#include "analysis/features/slow_frames/usual_frame.h"

#include "analysis/model/statistics.h"

namespace slicescope {
namespace {

/// Less is the jitter of any machine.
constexpr Nanos kLeastExtra = 500'000;

}  // namespace

UsualFrame::UsualFrame(const Trace& trace, const FrameSeries& series)
    : host_(trace.host(series.process)), series_(series) {
    std::vector<Nanos> latencies;
    std::vector<Nanos> steps;
    std::vector<Nanos> pauses;
    const Frame* previous = nullptr;
    for (const Frame& frame : series.steady()) {
        latencies.push_back(spanOf(frame).length());
        if (previous != nullptr && frame.period) {
            steps.push_back(frame.start - previous->start);
            pauses.push_back(frame.start - previous->end);
        }
        previous = &frame;
    }
    latency_ = quantile(latencies, 0.5);
    spread_ = quantile(latencies, 0.75) - quantile(latencies, 0.25);
    constexpr std::ptrdiff_t kLeastSteps = 10;
    if (std::ssize(steps) >= kLeastSteps) {
        const Nanos step = quantile(steps, 0.5);
        const auto near =
            std::ranges::count_if(steps, [&](Nanos one) { return std::abs(one - step) <= step / 4; });
        step_ = step > 0 && 10 * near >= 9 * std::ssize(steps) ? std::optional(step) : std::nullopt;
        pause_ = quantile(pauses, 0.5);
    }
}

Nanos UsualFrame::lateStartOf(const Frame& frame) const {
    if (!step_ || &frame == series_.frames.data() || frame.followsBreak) {
        return 0;
    }
    const Frame& previous = *std::prev(&frame);
    // After a slow frame, a clock's next tick comes within the usual pause too, or else within one step.
    const bool overran = series_.pace.isPaced != false && previous.end > previous.start + *step_;
    const Span wait{std::max(previous.start + *step_, previous.end + (overran ? *step_ : pause_)),
                    frame.start};
    const bool isSeen = host_.paused().coverage({previous.start, frame.start}) == 0 &&
                        host_.missingWork().unknown.coverage({previous.start, frame.start}) == 0;
    return isSeen && wait.length() > std::max(*step_ / 2, kLeastExtra) ? wait.length() : 0;
}

bool UsualFrame::isOutlier(const Frame& frame) const {
    constexpr Nanos kSpreads = 5;
    return series_.steady().size() >= kLeastFrames && &frame >= series_.steady().data() &&
           extraOf(frame) > std::max({latency_ / 2, kSpreads * spread_, kLeastExtra});
}

std::vector<const Frame*> UsualFrame::examples() const {
    constexpr std::size_t kMostExamples = 15;
    std::vector<const Frame*> frames;
    for (const Frame& frame : series_.steady()) {
        frames.push_back(&frame);
    }
    const auto count = static_cast<std::ptrdiff_t>(std::min(kMostExamples, (frames.size() + 3) / 4));
    std::ranges::partial_sort(frames, frames.begin() + count, {}, [this](const Frame* frame) {
        return std::pair(std::abs(spanOf(*frame).length() - latency_), frame);
    });
    frames.resize(count);
    return frames;
}

}  // namespace slicescope
