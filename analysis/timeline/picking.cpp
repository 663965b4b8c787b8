#include "analysis/timeline/picking.h"

#include "analysis/timeline/details.h"
#include "analysis/timeline/row_picture.h"

namespace slicescope {
namespace {

constexpr int kReach = 3;

EventRef eventAt(const Strip& strip, std::size_t position) {
    return {strip.track, strip.index.lane().indexAt(position)};
}

/// Of the first event that starts at that time and passes the test.
template <class Test>
std::optional<std::size_t> positionOf(const Strip& strip, Nanos start, Test test) {
    const Lane& lane = strip.index.lane();
    for (auto at = strip.index.firstStartingFrom(start); at < lane.size() && lane[at].start == start; ++at) {
        if (test(eventAt(strip, at))) {
            return at;
        }
    }
    return std::nullopt;
}

/// Takes the first strip in which `find` gives a position.
template <class Find>
std::optional<Pick> pickFirst(const Timeline& timeline, Find find) {
    for (std::size_t id = 0; id < timeline.rows().size(); ++id) {
        for (const Strip& strip : timeline.rows()[id].strips) {
            if (const std::optional<std::size_t> position = find(strip)) {
                return Pick{eventAt(strip, *position), id};
            }
        }
    }
    return std::nullopt;
}

template <class Test>
std::optional<Pick> pickStarting(const Timeline& timeline, Nanos start, Test test) {
    return pickFirst(timeline, [&](const Strip& strip) { return positionOf(strip, start, test); });
}

std::optional<Pick> pickLinked(const Timeline& timeline, Nanos start, const Link& link) {
    return pickStarting(timeline, start,
                        [&](EventRef event) { return event.track->linkOf(event.index) == link; });
}

std::optional<Pick> pickSample(const Curve& curve, std::size_t row, std::ptrdiff_t index) {
    if (index < 0 || index >= std::ssize(curve.samples)) {
        return std::nullopt;
    }
    return Pick{{curve.track, static_cast<std::uint32_t>(index)}, row};
}

std::optional<Pick> pickLastOfRun(const Timeline& timeline, ProcessId process, Span run) {
    return pickFirst(timeline, [&](const Strip& strip) -> std::optional<std::size_t> {
        const Lane& lane = strip.index.lane();
        const std::size_t at = strip.index.firstReaching(run.end - 1);
        if (strip.track->process() != process || at == lane.size() || lane[at].end != run.end ||
            lane[at].start < run.start) {
            return std::nullopt;
        }
        const std::optional<frames::Work> work = workOf(timeline.analysis().trace, eventAt(strip, at));
        return work && !work->isKernel ? std::optional(at) : std::nullopt;
    });
}

std::ptrdiff_t nearestSample(const Readings& samples, Nanos time) {
    const std::span<const Nanos> times = samples.times();
    const auto later = std::ranges::lower_bound(times, time);
    const bool takesEarlier =
        later == times.end() || (later != times.begin() && time - later[-1] < *later - time);
    return later - times.begin() - (takesEarlier ? 1 : 0);
}

}  // namespace

std::optional<Pick> pickOf(const Timeline& timeline, EventRef event) {
    return pickStarting(timeline, event.time().start, [&](EventRef other) { return other == event; });
}

std::optional<Pick> pickWork(const Timeline& timeline, WorkRef work) {
    const Trace& trace = timeline.analysis().trace;
    return pickLinked(timeline, frames::workOf(trace, trace.gpuProcess(work.gpuProcess), work.id).span.start,
                      work);
}

std::optional<Pick> pickNear(const Timeline& timeline, std::size_t row, Nanos time) {
    const TimelineRow& shown = timeline.rows()[row];
    if (shown.curve) {
        return pickSample(*shown.curve, row, nearestSample(shown.curve->samples, time));
    }
    std::optional<Pick> best;
    Nanos least = kAllTime.end;
    for (const Strip& strip : shown.strips) {
        const std::size_t next = strip.index.firstStartingFrom(time);
        for (std::size_t at = next - (next > 0 ? 1 : 0); at <= next && at < strip.index.lane().size(); ++at) {
            const Span span = strip.index.lane()[at];
            if (const Nanos distance = std::max(span.start - time, time - span.end); distance < least) {
                least = distance;
                best = Pick{eventAt(strip, at), row};
            }
        }
    }
    return best;
}

std::optional<Pick> pickAt(const Timeline& timeline, std::size_t row, const Viewport& viewport, int x) {
    const TimelineRow& shown = timeline.rows()[row];
    const Nanos time = viewport.timeAt(x + 0.5);
    if (shown.curve) {
        return pickNear(timeline, row, time);
    }
    std::optional<Pick> best;
    Nanos bestLength = -1;
    for (const Strip& strip : shown.strips) {
        const Lane& lane = strip.index.lane();
        const std::size_t under = strip.index.firstReaching(time);
        if (under < lane.size() && lane[under].contains(time) &&
            lane[under].length() >= viewport.lengthOf(kColumnWidth)) {
            return Pick{eventAt(strip, under), row};
        }
        const LodIndex::Summary near =
            strip.index.summarise(strip.index.firstReaching(viewport.timeAt(x - kReach)),
                                  strip.index.firstStartingFrom(viewport.timeAt(x + kReach) + 1));
        if (near.count > 0 && lane[near.longest].length() > bestLength) {
            bestLength = lane[near.longest].length();
            best = Pick{eventAt(strip, near.longest), row};
        }
    }
    return best;
}

std::optional<Pick> pickBeside(const Timeline& timeline, const Pick& from, bool later) {
    const TimelineRow& row = timeline.rows()[from.row];
    if (row.curve) {
        return pickSample(*row.curve, from.row, std::ptrdiff_t{from.event.index} + (later ? 1 : -1));
    }
    const Nanos start = from.event.time().start;
    std::optional<Pick> best;
    Nanos bestDistance = 0;
    for (const Strip& strip : row.strips) {
        const std::optional<std::size_t> own =
            positionOf(strip, start, [&](EventRef event) { return event == from.event; });
        const std::size_t here = own.value_or(strip.index.firstStartingFrom(start));
        if (later ? here + (own ? 1 : 0) >= strip.index.lane().size() : here == 0) {
            continue;
        }
        const std::size_t beside = later ? here + (own ? 1 : 0) : here - 1;
        if (const Nanos distance = std::abs(strip.index.lane()[beside].start - start);
            !best || distance < bestDistance) {
            bestDistance = distance;
            best = Pick{eventAt(strip, beside), from.row};
        }
    }
    return best;
}

std::optional<Pick> pickEvidence(const Timeline& timeline, ProcessId process, Span evidence) {
    std::optional<Pick> best;
    std::tuple<Nanos, bool, int> bestRank;
    for (std::size_t id = 0; id < timeline.rows().size(); ++id) {
        const TimelineRow& row = timeline.rows()[id];
        const bool isOwn = row.process == process || row.style->place == RowStyle::Place::Chip;
        if ((!isOwn && process != kNone) || row.strips.empty() || row.isHeading() || row.isGpu()) {
            continue;
        }
        const Strip& strip = row.strips.front();
        const std::size_t position = strip.index.firstReaching(evidence.start);
        if (position == strip.index.lane().size()) {
            continue;
        }
        const Span span = strip.index.lane()[position];
        const std::optional<frames::Work> work = workOf(timeline.analysis().trace, eventAt(strip, position));
        const bool isKernel = work && work->isKernel;
        const bool holds = isOwn && span.start <= evidence.start && evidence.end <= span.end;
        const std::tuple rank(span.length(), !isKernel,
                              row.style->isDerived    ? 2
                              : row.style->isIdleTime ? 1
                                                      : 0);
        if ((span == evidence || (isKernel && holds)) && (!best || rank < bestRank)) {
            bestRank = rank;
            best = Pick{eventAt(strip, position), id};
        }
    }
    const auto isOwnWork = [&](EventRef event) { return event.process() == process && workRefOf(event); };
    best = best ? best : pickStarting(timeline, evidence.end, isOwnWork);
    return best || evidence.empty() ? best : pickLastOfRun(timeline, process, evidence);
}

std::optional<Pick> pickLaunch(const Timeline& timeline, EventRef event) {
    const std::optional<frames::Work> work = workOf(timeline.analysis().trace, event);
    return work && work->call != nullptr ? pickLinked(timeline, work->call->start, work->call) : std::nullopt;
}

std::optional<Pick> pickBlocker(const Timeline& timeline, EventRef event) {
    const std::optional<WorkRef> work = workRefOf(event);
    const WorkId blocker = work ? holdOf(timeline.analysis(), *work).blocker : kNone;
    return blocker == kNone ? std::nullopt : pickWork(timeline, {work->gpuProcess, blocker});
}

}  // namespace slicescope
