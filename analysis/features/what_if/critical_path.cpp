#include "analysis/features/what_if/critical_path.h"

#include <ranges>

#include "analysis/features/what_if/subjects.h"
#include "analysis/model/machine_times.h"
#include "analysis/model/statistics.h"

namespace slicescope::what_if {
namespace {

TaskId lastOf(const Lap& lap, const Schedule& schedule) {
    return std::ranges::max(lap.ends, {}, [&](TaskId task) { return schedule.spans[task].end; });
}

Nanos metAt(const Graph& graph, const Times& times, const Schedule& schedule, LinkId link) {
    const Span from = schedule.spans[graph.links[link].from];
    return (graph.links[link].isFromStart ? from.start : from.end) + times.delays[link];
}

/// The link that was met last, or kNone.
LinkId decisiveLinkOf(const Graph& graph, const Times& times, const Schedule& schedule, TaskId task) {
    LinkId decisive = kNone;
    for (LinkId link = graph.tasks[task].firstLink; link < graph.endOfLinksTo(task); ++link) {
        if (times.delays[link] != kUnlinked &&
            (decisive == kNone ||
             metAt(graph, times, schedule, link) > metAt(graph, times, schedule, decisive))) {
            decisive = link;
        }
    }
    return decisive;
}

/// Goes back from a loop's end, each time to whatever let the task start.
class PathWalker {
public:
    PathWalker(const Analysis& analysis, const Model& model, const Times& times, const Schedule& schedule,
               ProcessId process, const Loop& loop)
        : paused_(analysis.trace.host(process).paused()),
          model_(model),
          times_(times),
          schedule_(schedule),
          loop_(loop),
          program_(*model.programOf(process)),
          subjects_(analysis, model, program_, loop),
          isShared_(model.sharesGpu(program_, times.slices)),
          first_(loop.laps.size() > 1 && loop.series != nullptr
                     ? endOf(loop.laps.front(), schedule)
                     : schedule.spans[loop.laps.front().begin].start) {}

    CriticalPath run() && {
        TaskId task =
            lastOf(std::ranges::max(loop_.laps, {}, [&](const Lap& lap) { return endOf(lap, schedule_); }),
                   schedule_);
        for (now_ = schedule_.spans[task].end; task != kNone && now_ > first_;) {
            passWork(task);
            task = passWait(task);
        }
        std::ranges::reverse(steps_);
        return {subjects_.all(), std::move(steps_)};
    }

private:
    void goBackTo(Nanos time, std::uint32_t subject) {
        time = std::max(time, first_);
        if (time >= now_) {
            return;
        }
        if (steps_.empty() || steps_.back().subject != subject || steps_.back().start != now_) {
            steps_.push_back({now_, now_, subject});
        }
        steps_.back().start = now_ = time;
    }

    std::uint32_t rival() { return subjects_.of({PathKind::Rival, HostName::None, "(other processes)"}); }

    void passWork(TaskId task) {
        if (model_.works[task] != kNone) {
            const Nanos start = schedule_.spans[task].start;
            if (schedule_.away[task] > 0) {
                goBackTo(std::max(start, now_ - schedule_.away[task]), rival());
            }
            goBackTo(start, subjects_.ofWork(task));
        }
    }

    void passLink(LinkId link, Nanos from) {
        const Nanos length = now_ - from;
        const auto parts = subjects_.partsOf(link);
        for (const auto& [subject, share] : std::views::reverse(parts.subspan(1))) {
            goBackTo(now_ - scaled(length, share), subject);
        }
        goBackTo(from, parts.front().first);
    }

    /// The last work of the frame before a tick, or kNone.
    TaskId endOfFrameBefore(Nanos tick) const {
        const auto next = std::ranges::upper_bound(loop_.laps, tick, {},
                                                   [&](const Lap& lap) { return endOf(lap, schedule_); });
        return next != loop_.laps.begin() ? lastOf(next[-1], schedule_) : TaskId{kNone};
    }

    /// Returns the task that it waited for.
    TaskId passWait(TaskId task) {
        const Graph& graph = model_.graph;
        const LinkId link = decisiveLinkOf(graph, times_, schedule_, task);
        if (link == kNone) {
            return kNone;
        }
        const Nanos met = metAt(graph, times_, schedule_, link);
        if (const LinkNote& note = model_.notes[link];
            note.kind == LinkKind::Fixed && paused_.coverage(note.span) > 0) {
            // Nothing is known of the pause, so the path goes on from the frame before it.
            const TaskId before = endOfFrameBefore(now_ - 1);
            now_ = before != kNone ? schedule_.spans[before].end : first_;
            return before;
        }
        if (graph.tasks[task].tick != kNone && met < now_) {
            const TaskId before = endOfFrameBefore(now_ - 1);
            goBackTo(before != kNone ? schedule_.spans[before].end : first_,
                     subjects_.of({PathKind::Host, HostName::None, std::string(kClockName)}));
            return before;
        }
        if (const TaskId blocker = schedule_.after[task];
            blocker != kNone && schedule_.spans[blocker].end > met && schedule_.spans[blocker].start < now_) {
            goBackTo(schedule_.spans[blocker].end, subjects_.ofWork(task));
            return blocker;
        }
        if (isShared_ && now_ - met > machine::kStartLatency) {
            goBackTo(met, rival());
        }
        passLink(link, met - times_.delays[link]);
        return graph.links[link].from;
    }

    const SpanSet& paused_;
    const Model& model_;
    const Times& times_;
    const Schedule& schedule_;
    const Loop& loop_;
    const Program& program_;
    Subjects subjects_;
    const bool isShared_;
    /// It begins with the end of the first frame, so that it is a whole number of periods.
    const Nanos first_;
    Nanos now_ = 0;
    std::vector<PathStep> steps_;
};

}  // namespace

CriticalPath criticalPathOf(const Analysis& analysis, const Model& model, const Times& times,
                            const Schedule& schedule, ProcessId process, const Loop& loop) {
    return PathWalker(analysis, model, times, schedule, process, loop).run();
}

std::map<Subject, std::vector<Nanos>> slacksOf(const Analysis& analysis, const Model& model,
                                               ProcessId process, const Loop& loop) {
    const Program& program = *model.programOf(process);
    const Graph& graph = model.graph;
    const Schedule& schedule = model.recorded;
    IdArray<Nanos> slacks(program.tasks.first, program.tasks.end, kAllTime.end);
    // The pieces of a run with no frames have only its end to meet.
    for (const Lap& lap : loop.series != nullptr ? std::span(loop.laps) : std::span(loop.laps).last(1)) {
        for (const TaskId task : lap.ends) {
            slacks[task] = endOf(lap, schedule) - schedule.spans[task].end;
        }
    }
    Subjects subjects(analysis, model, program, loop);
    std::map<std::uint32_t, std::vector<Nanos>> found;
    for (TaskId task = program.tasks.end; task-- > program.tasks.first;) {
        const LinkId decisive = decisiveLinkOf(graph, model.times, schedule, task);
        if (slacks[task] == kAllTime.end || decisive == kNone) {
            continue;
        }
        if (model.works[task] != kNone) {
            found[subjects.ofWork(task)].push_back(slacks[task]);
        }
        // A wait for a clock or for an engine leaves room. One for a turn would only come later.
        const TaskId blocker = schedule.after[task];
        const Nanos due = graph.tasks[task].tick != kNone || blocker != kNone
                              ? schedule.spans[task].start
                              : metAt(graph, model.times, schedule, decisive);
        if (blocker != kNone) {
            slacks[blocker] = std::min(slacks[blocker], slacks[task]);
        }
        for (LinkId link = graph.tasks[task].firstLink; link < graph.endOfLinksTo(task); ++link) {
            const Nanos slack =
                slacks[task] + std::max<Nanos>(0, due - metAt(graph, model.times, schedule, link));
            slacks[graph.links[link].from] = std::min(slacks[graph.links[link].from], slack);
            const LinkNote& note = model.notes[link];
            for (const auto& [subject, share] : note.kind == LinkKind::Host || note.kind == LinkKind::Rest
                                                    ? subjects.partsOf(link)
                                                    : std::span<const std::pair<std::uint32_t, double>>()) {
                found[subject].push_back(slack);
            }
        }
    }
    std::map<Subject, std::vector<Nanos>> named;
    for (auto& [subject, all] : found) {
        named[subjects.all()[subject]] = std::move(all);
    }
    return named;
}

std::vector<PathTotal> totalsOf(std::span<const CriticalPath> paths) {
    std::map<Subject, PathTotal> bySubject;
    for (const CriticalPath& path : paths) {
        std::vector<PathTotal*> totals(path.subjects.size());
        for (const PathStep& step : path.steps) {
            PathTotal*& total = totals[step.subject];
            total = total != nullptr ? total : &bySubject[path.subjects[step.subject]];
            total->time += spanOf(step).length();
            total->longest = spanOf(step).length() > total->longest.length() ? spanOf(step) : total->longest;
        }
    }
    std::vector<PathTotal> totals;
    totals.reserve(bySubject.size());
    for (const auto& [subject, total] : bySubject) {
        totals.push_back({subject, total.time, total.longest});
    }
    std::ranges::stable_sort(totals, std::greater(), &PathTotal::time);
    return totals;
}

}  // namespace slicescope::what_if
