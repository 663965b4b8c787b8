#include "analysis/features/frames/frame_timing.h"

#include "analysis/features/frames/polling.h"
#include "analysis/features/sharing/blame/losses.h"
#include "analysis/model/parallel.h"
#include "analysis/model/sorting.h"
#include "analysis/model/statistics.h"
#include "collector/base/progress.h"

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

/// A recorder that keeps only the last seconds mostly begins them amid the loop.
bool wasRunningBefore(const Trace& trace, const FrameSeries& series) {
    const Catalog& catalog = trace.catalog();
    const Nanos meanStep =
        (series.frames.back().start - series.frames.front().start) / std::ssize(series.frames);
    return catalog.fact(facts::kKeepLast) &&
           catalog.fact(series.process, facts::kRecordingSince).value_or(kAllTime.end) + kSecond <
               trace.span().start &&
           series.frames.front().start - trace.span().start < 3 * meanStep;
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

void listWork(const Draft& draft, Frame& frame, std::vector<WorkRun>& runs) {
    frame.firstRun = static_cast<std::uint32_t>(runs.size());
    for (const WorkId id : draft.work) {
        if (frame.runs > 0 && runs.back().first + runs.back().count == id) {
            ++runs.back().count;
        } else {
            runs.push_back({id, 1});
            ++frame.runs;
        }
    }
}

}  // namespace

struct FrameTimer::Issued {
    Span span;
    /// Sorted by start.
    std::vector<Work> work;
};

FrameTimer::FrameTimer(const WorkList& list, const Sharing& sharing, GpuProcessId gpuProcess)
    : list_(list), held_(sharing.of(gpuProcess).held), lost_(lostTimeOf(list.trace(), sharing, gpuProcess)) {}

FrameTimer::Issued FrameTimer::gather(const Draft& draft) const {
    checkCancelled();
    Issued frame{{draft.start, draft.start}};
    frame.work.reserve(draft.work.size());
    for (const WorkId id : draft.work) {
        const Work& item = frame.work.emplace_back(list_[id]);
        frame.span = frame.span.hullWith(item.span);
    }
    sortNearlySorted(std::span(frame.work),
                     [](const Work& a, const Work& b) { return a.span.start < b.span.start; });
    return frame;
}

Frame FrameTimer::split(const Issued& frame) const {
    const Span span = frame.span;
    Frame parts{.start = span.start, .end = span.end, .lost = lost_.coverage(span)};
    Nanos kernelsUntil = span.start;
    Nanos workUntil = span.start;
    Nanos working = 0;
    SpanSet::Cursor lost(lost_, span);
    SpanSet::Cursor held(held_, span);
    for (const Work& item : frame.work) {
        const Span fresh = item.span.clippedTo({workUntil, span.end});
        working += fresh.length() - lost.coverage(fresh);
        workUntil = std::max(workUntil, item.span.end);
        if (item.isKernel) {
            ++parts.kernels;
            parts.onGpu += held.coverage(item.span.clippedTo({kernelsUntil, span.end}));
            kernelsUntil = std::max(kernelsUntil, item.span.end);
        }
    }
    parts.copying = working - parts.onGpu;
    parts.idle = span.length() - parts.lost - working;
    return parts;
}

void FrameTimer::time(std::span<const Draft> drafts, FrameSeries& series) const {
    constexpr std::size_t kFramesInATask = 4096;
    std::vector<Frame>& frames = series.frames;
    frames.resize(drafts.size());
    forEachInParallel((drafts.size() + kFramesInATask - 1) / kFramesInATask, [&](std::size_t task) {
        for (std::size_t index = task * kFramesInATask;
             index < std::min(drafts.size(), (task + 1) * kFramesInATask); ++index) {
            frames[index] = split(gather(drafts[index]));
            frames[index].firstLaunch = list_[drafts[index].work.front()].issued();
            frames[index].followsBreak = drafts[index].followsBreak;
        }
    });
    for (std::size_t index = 0; index < drafts.size(); ++index) {
        listWork(drafts[index], frames[index], series.runs);
    }
    if (!std::ranges::is_sorted(frames, {}, &Frame::start)) {
        std::ranges::stable_sort(frames, {}, &Frame::start);
    }
}

void measurePeriods(const Trace& trace, FrameSeries& series) {
    const HostProcess& host = trace.host(series.process);
    series.warmUp = wasRunningBefore(trace, series) ? 0 : countWarmUp(series.frames);
    const std::span steady = std::span(series.frames).subspan(series.warmUp);
    Nanos latest = steady.front().end;
    for (Frame& frame : steady.subspan(1)) {
        const Span since{latest, std::max(latest, frame.end)};
        const bool isSeen =
            host.pausedOnGpu().coverage(since) == 0 && host.missingWork().unknown.coverage(since) == 0;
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
    if (series.pace.isPaced != false && followPolls(trace, series.process, steady)) {
        series.pace = {false};
        series.waitsWithin = false;
    }
}

}  // namespace slicescope::frames
