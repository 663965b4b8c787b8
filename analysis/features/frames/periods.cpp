#include "analysis/features/frames/periods.h"

#include "analysis/model/statistics.h"

namespace slicescope::frames {
namespace {

/// The first frames load modules, tune, capture graphs and fill caches. They run up to the last early frame
/// that is twice as slow as any is again, and on over those that take twice the usual time.
std::size_t countWarmUp(std::span<const Frame> frames) {
    constexpr std::size_t kEarly = 16;
    // Frames this short double their time by chance.
    constexpr Nanos kTooShortToTell = 50'000;
    if (frames.size() < 3) {
        return 0;
    }
    std::vector<Nanos> steps;
    std::vector<Nanos> finishes;
    for (std::size_t index = 1; index < frames.size(); ++index) {
        steps.push_back(frames[index].start - frames[index - 1].start);
        finishes.push_back(frames[index].end - frames[index - 1].end);
    }
    // A host that runs ahead starts its frames more quickly than they end.
    const Nanos usual = std::max({median(steps), median(std::move(finishes)), kTooShortToTell});
    const std::size_t most = frames.size() / 3;
    const std::size_t early = std::min(most, kEarly);
    const Nanos slowestLater = std::max(usual, std::ranges::max(std::span(steps).subspan(early)));
    std::size_t count = 0;
    for (std::size_t index = 0; index < early; ++index) {
        count = steps[index] > 2 * slowestLater ? index + 1 : count;
    }
    while (count < most && steps[count] > 2 * usual) {
        ++count;
    }
    return count;
}

Pace paceOf(std::span<const Frame> frames, Nanos Frame::*begin) {
    std::vector<Span> spans;
    spans.reserve(frames.size());
    std::vector<std::span<const Span>> stretches;
    for (const Frame& frame : frames) {
        const Span& span = spans.emplace_back(Span{frame.*begin, frame.end});
        if (stretches.empty() || !frame.period) {
            stretches.emplace_back(&span, 1);
        } else {
            stretches.back() = {stretches.back().data(), stretches.back().size() + 1};
        }
    }
    return findPace(stretches);
}

}  // namespace

void measurePeriods(const HostProcess& host, FrameSeries& series) {
    series.warmUp = countWarmUp(series.frames);
    const std::span steady = std::span(series.frames).subspan(series.warmUp);
    Nanos latest = steady.front().end;
    for (Frame& frame : steady.subspan(1)) {
        const Span since{latest, std::max(latest, frame.end)};
        const bool isSeen =
            host.paused().coverage(since) == 0 && host.missingWork().unknown.coverage(since) == 0;
        frame.period = isSeen && !frame.followsBreak ? std::optional(since.length()) : std::nullopt;
        latest = since.end;
    }
    series.pace = paceOf(steady, &Frame::start);
    // A range may begin with the wait for its input.
    if (series.pace.isPaced != true && series.origin == FrameSeries::Origin::Nvtx) {
        const Pace within = paceOf(steady, &Frame::firstLaunch);
        series.waitsWithin = within.isPaced == true;
        series.pace = series.waitsWithin || series.pace.isPaced == false ? within : series.pace;
    }
}

}  // namespace slicescope::frames
