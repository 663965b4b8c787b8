#include "analysis/features/watch/process_watch.h"

#include <fmt/format.h>

#include "analysis/features/frames/frame_report.h"
#include "analysis/features/slow_frames/explanation.h"
#include "analysis/table/format.h"

namespace slicescope {
namespace {

using Reason = Incident::Reason;

/// A program with no frames counts as settled this long after its first work.
constexpr Nanos kTimeToShowFrames = 30 * kSecond;
constexpr Nanos kShortestStall = kSecond / 10;

/// Sorted by start.
std::vector<Span> workAfter(const Trace& trace, ProcessId process, Nanos time) {
    std::vector<Span> spans;
    const auto add = [&](Span span) { spans.push_back(span); };
    for (const GpuProcess& gpuProcess : trace.gpuProcesses()) {
        if (gpuProcess.process() == process) {
            forEachBusySpan(gpuProcess.kernels(), {time, kAllTime.end}, add);
            forEachBusySpan(gpuProcess.transfers(), {time, kAllTime.end}, add);
        }
    }
    std::ranges::sort(spans, {}, &Span::start);
    return spans;
}

std::string describeLoop(const ProcessWatch::Look& look, const FrameSeries& series, Nanos period) {
    const std::optional<Nanos> deadline = deadlinesOf(look.analysis)[look.process];
    return fmt::format(
        "{} has a frame \"{}\" every {}, which takes {}. {}", look.analysis.trace.processLabel(look.process),
        series.name, formatDuration(period), formatDuration(usualFrameOf(look.analysis, series).latency()),
        deadline ? "Its deadline is " + formatDuration(*deadline) + "." : "It has no deadline.");
}

}  // namespace

Nanos ProcessWatch::wantsFrom(Nanos now) const {
    // Enough to find the loop again, and to tell what is usual.
    constexpr Nanos kFramesOfContext = 24;
    constexpr std::int64_t kLooksBetweenSearches = 8;
    if (period_) {
        return framesUntil_ - std::max(kSecond, kFramesOfContext * *period_);
    }
    // A slow loop shows only in all that is kept, which is too much to search every second.
    return looks_ % kLooksBetweenSearches == 0 ? kAllTime.start : now - 3 * kSecond;
}

Incident ProcessWatch::incidentOf(const Look& look, Reason reason, Span span,
                                  const std::string& words) const {
    return {reason, span, look.analysis.trace.processLabel(look.process) + " " + words, key_,
            period_.value_or(0)};
}

void ProcessWatch::look(const Look& look, Metrics& metrics, WatchNews& news) {
    ++looks_;
    followFrames(look, metrics, news);
    if (settledAt_ == kAllTime.end && firstWorkAt_ != 0 && look.now > firstWorkAt_ + kTimeToShowFrames) {
        settledAt_ = look.now;
        if (!period_) {
            news.notices.push_back(
                look.analysis.trace.processLabel(look.process) +
                " shows no frames so far, so none can be late. --frame says what begins one.");
        }
    }
    followWork(look, news);
    reportPauses(look, news);
    if (look.isLast) {
        noteEnd(look, news);
    }
}

void ProcessWatch::followFrames(const Look& look, Metrics& metrics, WatchNews& news) {
    const std::vector<Span> work = workAfter(look.analysis.trace, look.process, framesUntil_ - 1);
    // A frame whose last work is still to come ends after all that has come.
    Nanos until =
        work.empty() ? framesUntil_ : std::min(look.arrived, std::ranges::max(work, {}, &Span::end).end + 1);
    std::vector<const FrameSeries*> own;
    for (const FrameSeries& series : framesOf(look.analysis)) {
        if (series.process == look.process) {
            own.push_back(&series);
            // Only its successor shows that a frame is whole, or else a long silence.
            const Nanos silence = std::max(kSecond, 2 * periodOf(series.frames).value_or(0));
            if (const Nanos last = series.frames.back().end; !look.isLast && look.arrived - last < silence) {
                until = std::min(until, last);
            }
        }
    }
    if (own.empty()) {
        // Frames that are found later may lie here.
        framesUntil_ =
            std::max(framesUntil_, until - std::max(3 * kSecond, 4 * period_.value_or(kTimeToShowFrames)));
        return;
    }
    const FrameSeries& main = *own.front();
    if (const std::optional<Nanos> period = periodOf(main.steady())) {
        period_ = period;
    }
    for (const FrameSeries* series : own) {
        countFrames(look, *series, until, metrics, news);
    }
    framesUntil_ = std::max(framesUntil_, until);
    constexpr std::size_t kEnoughToTell = 12;
    const bool hasEnough = main.steady().size() >= kEnoughToTell;
    if (hasEnough) {
        regularStep_ = usualFrameOf(look.analysis, main).step();
    }
    // An attach holds the first frame up, which skews the mean of a few quick ones.
    const bool hasRunLong = frames_ > 0 && look.arrived > firstFrameAt_ + 3 * kSecond;
    if (period_ && (hasEnough || hasRunLong) && !std::exchange(hasToldOfFrames_, true)) {
        news.notices.push_back(describeLoop(look, main, regularStep_.value_or(*period_)));
    }
}

void ProcessWatch::countFrames(const Look& look, const FrameSeries& series, Nanos until, Metrics& metrics,
                               WatchNews& news) {
    constexpr std::int64_t kFramesToSettle = 10;
    const Metrics::Labels labels{{"program", program_}, {"frame", metrics.admit("frame", series.name)}};
    const std::optional<Nanos> deadline = deadlinesOf(look.analysis)[look.process];
    const std::optional<Nanos> period = periodOf(series.steady());
    if (period && !look.isLast &&
        look.arrived - series.frames.back().end < std::max(2 * kSecond, 3 * *period)) {
        metrics.set(Metric::Period, labels, secondsOf(*period));
    }
    for (const Frame& frame : series.frames) {
        if (!Span{framesUntil_, until}.contains(frame.end)) {
            continue;
        }
        metrics.observe(Metric::Latency, labels, secondsOf(spanOf(frame).length()));
        if (deadline) {
            metrics.add(Metric::Misses, labels, spanOf(frame).length() > *deadline ? 1 : 0);
        }
        firstFrameAt_ = frames_ == 0 ? frame.end : firstFrameAt_;
        if (++frames_ > kFramesToSettle && frame.start > firstFrameAt_ + kSecond) {
            settledAt_ = std::min(settledAt_, frame.start);
        }
        judge(look, series, frame, news);
    }
}

void ProcessWatch::judge(const Look& look, const FrameSeries& series, const Frame& frame, WatchNews& news) {
    const std::optional<Nanos> deadline = deadlinesOf(look.analysis)[look.process];
    if (!deadline || frame.start < settledAt_) {
        return;
    }
    const Nanos latency = spanOf(frame).length();
    const Nanos lateStart = usualFrameOf(look.analysis, series).lateStartOf(frame);
    if (latency > *deadline) {
        news.incidents.push_back(incidentOf(look, Reason::Deadline, spanOf(frame),
                                            fmt::format("took {} for a frame, against its deadline of {}",
                                                        formatDuration(latency), formatDuration(*deadline))));
    } else if (lateStart + latency > *deadline && frame.start - lateStart >= settledAt_ && mayStall()) {
        news.incidents.push_back(incidentOf(look, Reason::Stall, {frame.start - lateStart, frame.end},
                                            fmt::format("began a frame {} late", formatDuration(lateStart))));
    } else {
        return;
    }
    lastBadFrames_.push_back({frame.start - lateStart, frame.end});
}

std::optional<Nanos> ProcessWatch::stallOf(const Look& look) const {
    if (stall_ || !regularStep_) {
        return stall_ != 0 ? stall_ : std::nullopt;
    }
    return std::max({kShortestStall, 3 * *regularStep_,
                     *regularStep_ + deadlinesOf(look.analysis)[look.process].value_or(0)});
}

void ProcessWatch::followWork(const Look& look, WatchNews& news) {
    const Trace& trace = look.analysis.trace;
    const Nanos stall = stallOf(look).value_or(kAllTime.end);
    const auto isLong = [&](Span pause) {
        return pause.length() > stall && pause.start >= settledAt_ && !isStalled_ &&
               trace.host(look.process).missingWork().unknown.coverage(pause) == 0;
    };
    bool hasIgnoredOne = false;
    if (!look.missed.empty() && lastWorkEnd_ != 0) {
        lastWorkEnd_ = std::max(lastWorkEnd_, look.missed.end);
    }
    for (const Span work : workAfter(trace, look.process, lastWorkEnd_)) {
        if (work.start >= look.arrived) {
            break;
        }
        if (const Span pause{lastWorkEnd_, work.start}; isLong(pause) && mayStall()) {
            pauses_.push_back(pause);
        } else {
            hasIgnoredOne |= isLong(pause);
        }
        if (lastWorkEnd_ != 0 && period_) {
            const Nanos idle = std::max<Nanos>(0, work.start - lastWorkEnd_);
            steadiness_.add(idle, std::max<Nanos>(0, work.end - lastWorkEnd_ - idle),
                            idle > std::max(kShortestStall, 3 * *period_));
        }
        isStalled_ = false;
        firstWorkAt_ = firstWorkAt_ == 0 ? work.start : firstWorkAt_;
        lastWorkEnd_ = std::max(lastWorkEnd_, work.end);
    }
    const Span ongoing{lastWorkEnd_, look.now};
    const bool isPausing = !look.isLast && ongoing.length() > kTimeToExit && isLong(ongoing);
    if (isPausing && mayStall()) {
        news.incidents.push_back(
            incidentOf(look, Reason::Stall, ongoing,
                       "had finished no GPU work for " + formatDuration(ongoing.length())));
        isStalled_ = true;
    }
    if ((hasIgnoredOne || (isPausing && !mayStall())) && !std::exchange(hasToldOfBursts_, true)) {
        news.notices.push_back(
            trace.processLabel(look.process) +
            " works in bursts, so its pauses are not saved. --stall sets a limit for them.");
    }
}

void ProcessWatch::reportPauses(const Look& look, WatchNews& news) {
    std::erase_if(pauses_, [&](Span pause) {
        const bool isTold =
            std::ranges::any_of(lastBadFrames_, [&](Span frame) { return !frame.clippedTo(pause).empty(); });
        const bool isDue =
            look.isLast || !period_ || pause.end < std::max(framesUntil_, look.arrived - kSecond / 2);
        if (isDue && !isTold) {
            news.incidents.push_back(incidentOf(look, Reason::Stall, pause,
                                                "did no GPU work for " + formatDuration(pause.length())));
        }
        return isDue || isTold;
    });
    std::erase_if(lastBadFrames_, [&](Span frame) { return frame.end < lastWorkEnd_; });
}

void ProcessWatch::noteEnd(const Look& look, WatchNews& news) const {
    const Catalog& catalog = look.analysis.trace.catalog();
    const Nanos end = catalog.fact(look.process, facts::kRecordingUntil).value_or(look.now);
    const std::optional<std::int64_t> status = catalog.fact(look.process, facts::kExitStatus);
    if (status.value_or(0) != 0 || (!status && catalog.fact(look.process, facts::kEndedAbruptly))) {
        news.incidents.push_back(incidentOf(
            look, Reason::Crash, {end, end},
            status ? fmt::format("exited with status {}", *status) : "ended abruptly, as after a signal"));
    } else if (status) {
        news.notices.push_back(look.analysis.trace.processLabel(look.process) + " has ended.");
    }
}

}  // namespace slicescope
