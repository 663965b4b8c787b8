#include "analysis/features/what_if/model/laps.h"

#include "analysis/features/frames/frame_report.h"
#include "analysis/features/stalls/stall_report.h"

namespace slicescope::what_if {
namespace {

Nanos tickOf(const FrameSeries& series, const Frame& frame) {
    return series.waitsWithin ? frame.firstLaunch : frame.start;
}

/// Whether the frame before was still under way when this one's tick was due.
bool followsOverrun(const FrameSeries& series, const Frame& before) {
    return before.end > tickOf(series, before) + series.pace.beat;
}

/// By what its late frames did. A camera's driver keeps the latest picture, so that is the default.
bool waitsForNextTick(const FrameSeries& series) {
    const auto frames = series.steady();
    std::int64_t balance = 0;
    for (std::size_t index = 1; index < frames.size(); ++index) {
        if (followsOverrun(series, frames[index - 1])) {
            const Nanos step = tickOf(series, frames[index]) - tickOf(series, frames[index - 1]);
            balance += 8 * step > 15 * series.pace.beat ? 1 : -1;
        }
    }
    return balance > 0;
}

}  // namespace

Laps::Laps(const Analysis& analysis, ModelDraft& draft, Nanos origin)
    : draft_(draft), loops_(draft.program().loops), steady_(steadyPartOf(analysis, draft.program().process)) {
    for (const FrameSeries& series : framesOf(analysis)) {
        if (series.process == draft.program().process) {
            addLoop(analysis.trace, series, origin);
        }
    }
    for (auto& [thread, marks] : marks_) {
        std::ranges::stable_sort(marks, {}, &Mark::time);
        std::ranges::reverse(marks);
    }
}

void Laps::addLoop(const Trace& trace, const FrameSeries& series, Nanos origin) {
    Graph& graph = draft_.model().graph;
    const auto calls = trace.host(series.process).calls();
    const auto number = static_cast<std::uint32_t>(loops_.size());
    Loop loop{&series};
    for (const Frame& frame : startingIn(series.steady(), {origin, draft_.model().window.end})) {
        const auto launch = std::ranges::lower_bound(calls, frame.firstLaunch, {}, &Call::start);
        if (frame.end > draft_.model().window.end || launch == calls.end()) {
            continue;
        }
        const auto lap = static_cast<std::uint32_t>(loop.laps.size());
        leaders_.try_emplace(launch->thread, number);
        std::vector<Mark>& marks = marks_[launch->thread];
        marks.push_back({frame.start, number, lap, true});
        if (loop.isPaced() && series.pace.beat > 0) {
            Nanos step = tickOf(series, frame);
            if (lap == 0) {
                graph.clocks.push_back({series.pace.beat, waitsForNextTick(series)});
            } else {
                const Frame& before = *loop.laps.back().frame;
                step -= tickOf(series, before);
                // The play drops by itself what an overrun dropped.
                step =
                    followsOverrun(series, before) && frame.period && graph.clocks.back().waitsForNext
                        ? step - std::max<Nanos>(0, (2 * step - series.pace.beat) / (2 * series.pace.beat)) *
                                     series.pace.beat
                        : step;
            }
            marks.push_back(
                {tickOf(series, frame), number, lap, false, static_cast<std::uint32_t>(graph.ticks.size())});
            graph.ticks.push_back({static_cast<std::uint32_t>(graph.clocks.size() - 1), step});
            if (!series.waitsWithin) {
                std::swap(marks.back(), marks[marks.size() - 2]);
            }
        }
        loop.laps.push_back({&frame, kNone});
    }
    if (!loop.laps.empty()) {
        loops_.push_back(std::move(loop));
    }
}

std::optional<Laps::Mark> Laps::nextMark(ThreadId thread, Nanos time) {
    const auto found = marks_.find(thread);
    if (found == marks_.end() || found->second.empty() || found->second.back().time > time) {
        return std::nullopt;
    }
    const Mark mark = found->second.back();
    found->second.pop_back();
    return mark;
}

void Laps::begin(const Mark& mark, TaskId task) {
    if (mark.begins) {
        loops_[mark.loop].laps[mark.lap].begin = task;
    }
}

bool Laps::areIndependent(ThreadId one, ThreadId other) const {
    return leaders_.contains(one) && leaders_.contains(other) && leaders_.at(one) != leaders_.at(other);
}

void Laps::addEnd(Lap& lap, TaskId task, StreamId stream) {
    constexpr std::size_t kMostEnds = 64;
    std::erase_if(lap.ends, [&](TaskId earlier) {
        return (streams_.at(earlier) == stream || lap.ends.size() >= kMostEnds) &&
               draft_.spanOf(earlier).end <= draft_.spanOf(task).end;
    });
    lap.ends.push_back(task);
    streams_[task] = stream;
}

void Laps::addWork(TaskId task, const frames::Work& work) {
    if (steady_.contains(work.span.start)) {
        steadyWork_.emplace_back(task, work.stream);
    }
    const auto leader = leaders_.find(work.thread());
    for (std::uint32_t number = 0; number < loops_.size(); ++number) {
        std::vector<Lap>& laps = loops_[number].laps;
        const auto next = std::ranges::upper_bound(laps, work.issued(), {},
                                                   [](const Lap& lap) { return lap.frame->firstLaunch; });
        // One thread may lead several loops in turn.
        const bool isOthers =
            leader != leaders_.end() && leader->second != number &&
            std::ranges::any_of(leaders_, [&](const auto& entry) { return entry.second == number; });
        if (next != laps.begin() && !isOthers && work.span.end <= next[-1].frame->end) {
            addEnd(next[-1], task, work.stream);
        }
    }
}

void Laps::finish() {
    constexpr std::size_t kPieces = 16;
    for (Loop& loop : loops_) {
        std::erase_if(loop.laps, [](const Lap& lap) { return lap.ends.empty() || lap.begin == kNone; });
    }
    std::erase_if(loops_, [](const Loop& loop) { return loop.laps.empty(); });
    if (!loops_.empty() || steadyWork_.empty()) {
        return;
    }
    std::vector<Lap>& laps = loops_.emplace_back().laps;
    for (std::size_t index = 0; index < steadyWork_.size(); ++index) {
        const auto& [task, stream] = steadyWork_[index];
        if (index % (steadyWork_.size() / kPieces + 1) == 0) {
            laps.push_back({nullptr, task});
        }
        addEnd(laps.back(), task, stream);
    }
}

}  // namespace slicescope::what_if
