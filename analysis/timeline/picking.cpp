#include "analysis/timeline/picking.h"

#include "analysis/timeline/row_picture.h"
#include "analysis/timeline/stall_details.h"

namespace slicescope {
namespace {

constexpr int kReach = 3;

EventRef eventAt(const TimelineRow& row, const Strip& strip, std::size_t position) {
    return {row.content, strip.owner, strip.index.lane().indexAt(position)};
}

std::optional<std::size_t> positionOf(const Strip& strip, EventRef event, Nanos start) {
    const Lane& lane = strip.index.lane();
    for (auto at = strip.index.firstStartingFrom(start); at < lane.size() && lane[at].start == start; ++at) {
        if (strip.owner == event.owner && lane.indexAt(at) == event.index) {
            return at;
        }
    }
    return std::nullopt;
}

std::optional<Pick> pickSample(const Timeline& timeline, std::size_t row, std::ptrdiff_t index) {
    const CounterId counter = timeline.rows()[row].counter;
    if (index < 0 || index >= std::ssize(timeline.analysis().trace.samples(counter))) {
        return std::nullopt;
    }
    return Pick{{Content::Samples, counter, static_cast<std::uint32_t>(index)}, row};
}

std::optional<Pick> pickHeldUntil(const Timeline& timeline, ProcessId process, Nanos time) {
    for (std::size_t id = 0; id < timeline.rows().size(); ++id) {
        if (const TimelineRow& row = timeline.rows()[id]; row.process == process && isWork(row.content)) {
            const Strip& strip = row.strips.front();
            const std::size_t position = strip.index.firstStartingFrom(time);
            if (position < strip.index.lane().size() && strip.index.lane()[position].start == time) {
                return Pick{eventAt(row, strip, position), id};
            }
        }
    }
    return std::nullopt;
}

std::optional<Pick> pickLastOfRun(const Timeline& timeline, ProcessId process, Span run) {
    for (std::size_t id = 0; id < timeline.rows().size() && !run.empty(); ++id) {
        if (const TimelineRow& row = timeline.rows()[id];
            row.process == process && row.content == Content::Transfers) {
            const Strip& strip = row.strips.front();
            const Lane& lane = strip.index.lane();
            const std::size_t position = strip.index.firstReaching(run.end - 1);
            if (position < lane.size() && lane[position].end == run.end &&
                lane[position].start >= run.start) {
                return Pick{eventAt(row, strip, position), id};
            }
        }
    }
    return std::nullopt;
}

std::ptrdiff_t nearestSample(std::span<const Sample> samples, Nanos time) {
    const auto later = std::ranges::lower_bound(samples, time, {}, &Sample::time);
    const bool takesEarlier =
        later == samples.end() || (later != samples.begin() && time - later[-1].time < later->time - time);
    return later - samples.begin() - (takesEarlier ? 1 : 0);
}

}  // namespace

std::optional<Pick> pickOf(const Timeline& timeline, EventRef event) {
    for (std::size_t id = 0; id < timeline.rows().size(); ++id) {
        const TimelineRow& row = timeline.rows()[id];
        if (row.content == event.content &&
            positionOf(row.strips.front(), event, timeline.timeOf(event).start)) {
            return Pick{event, id};
        }
    }
    return std::nullopt;
}

std::optional<Pick> pickNear(const Timeline& timeline, std::size_t row, Nanos time) {
    const TimelineRow& shown = timeline.rows()[row];
    if (shown.counter != kNone) {
        return pickSample(timeline, row,
                          nearestSample(timeline.analysis().trace.samples(shown.counter), time));
    }
    std::optional<Pick> best;
    Nanos least = kAllTime.end;
    for (const Strip& strip : shown.strips) {
        const std::size_t next = strip.index.firstStartingFrom(time);
        for (std::size_t at = next - (next > 0 ? 1 : 0); at <= next && at < strip.index.lane().size(); ++at) {
            const Span span = strip.index.lane()[at];
            if (const Nanos distance = std::max(span.start - time, time - span.end); distance < least) {
                least = distance;
                best = Pick{eventAt(shown, strip, at), row};
            }
        }
    }
    return best;
}

std::optional<Pick> pickAt(const Timeline& timeline, std::size_t row, const Viewport& viewport, int x) {
    const TimelineRow& shown = timeline.rows()[row];
    const Nanos time = viewport.timeAt(x + 0.5);
    if (shown.counter != kNone) {
        return pickNear(timeline, row, time);
    }
    std::optional<Pick> best;
    Nanos bestLength = -1;
    for (const Strip& strip : shown.strips) {
        const Lane& lane = strip.index.lane();
        const std::size_t under = strip.index.firstReaching(time);
        if (under < lane.size() && lane[under].contains(time) &&
            lane[under].length() >= viewport.lengthOf(kColumnWidth)) {
            return Pick{eventAt(shown, strip, under), row};
        }
        const LodIndex::Summary near =
            strip.index.summarise(strip.index.firstReaching(viewport.timeAt(x - kReach)),
                                  strip.index.firstStartingFrom(viewport.timeAt(x + kReach) + 1));
        if (near.count > 0 && lane[near.longest].length() > bestLength) {
            bestLength = lane[near.longest].length();
            best = Pick{eventAt(shown, strip, near.longest), row};
        }
    }
    return best;
}

std::optional<Pick> pickBeside(const Timeline& timeline, const Pick& from, bool later) {
    const TimelineRow& row = timeline.rows()[from.row];
    if (row.counter != kNone) {
        return pickSample(timeline, from.row, std::ptrdiff_t{from.event.index} + (later ? 1 : -1));
    }
    const Nanos start = timeline.timeOf(from.event).start;
    std::optional<Pick> best;
    Nanos bestDistance = 0;
    for (const Strip& strip : row.strips) {
        const std::optional<std::size_t> own = positionOf(strip, from.event, start);
        const std::size_t here = own.value_or(strip.index.firstStartingFrom(start));
        if (later ? here + (own ? 1 : 0) >= strip.index.lane().size() : here == 0) {
            continue;
        }
        const std::size_t beside = later ? here + (own ? 1 : 0) : here - 1;
        if (const Nanos distance = std::abs(strip.index.lane()[beside].start - start);
            !best || distance < bestDistance) {
            bestDistance = distance;
            best = Pick{eventAt(row, strip, beside), from.row};
        }
    }
    return best;
}

std::optional<Pick> pickEvidence(const Timeline& timeline, ProcessId process, Span evidence) {
    std::optional<Pick> best;
    std::tuple<Nanos, bool, bool> bestRank;
    for (std::size_t id = 0; id < timeline.rows().size(); ++id) {
        const TimelineRow& row = timeline.rows()[id];
        const bool isDla = row.process == kNone && row.content == Content::Jobs;
        if ((row.process != process && !isDla) || row.strips.empty() || row.content == Content::Demand ||
            row.content == Content::Stays) {
            continue;
        }
        const Strip& strip = row.strips.front();
        const std::size_t position = strip.index.firstReaching(evidence.start);
        if (position == strip.index.lane().size()) {
            continue;
        }
        const Span span = strip.index.lane()[position];
        const bool isKernel = row.content == Content::Kernels;
        const bool holds = span.start <= evidence.start && evidence.end <= span.end;
        const std::tuple rank(span.length(), !isKernel, row.content == Content::Gaps);
        if ((span == evidence || (isKernel && holds)) && (!best || rank < bestRank)) {
            bestRank = rank;
            best = Pick{eventAt(row, strip, position), id};
        }
    }
    best = best ? best : pickHeldUntil(timeline, process, evidence.end);
    return best ? best : pickLastOfRun(timeline, process, evidence);
}

std::optional<Pick> pickLaunch(const Timeline& timeline, EventRef work) {
    if (!isWork(work.content)) {
        return std::nullopt;
    }
    const Trace& trace = timeline.analysis().trace;
    const GpuProcess& gpuProcess = trace.gpuProcess(work.owner);
    const Call* call = frames::workOf(trace, gpuProcess, workIdOf(trace, work)).call;
    if (call == nullptr) {
        return std::nullopt;
    }
    return pickOf(timeline,
                  {Content::Calls, gpuProcess.process(),
                   static_cast<std::uint32_t>(call - trace.host(gpuProcess.process()).calls().data())});
}

std::optional<Pick> pickBlocker(const Timeline& timeline, EventRef work) {
    const WorkId blocker = isWork(work.content) ? holdOf(timeline.analysis(), work).blocker : kNone;
    return blocker == kNone ? std::nullopt
                            : pickOf(timeline, eventOf(timeline.analysis().trace, work.owner, blocker));
}

}  // namespace slicescope
