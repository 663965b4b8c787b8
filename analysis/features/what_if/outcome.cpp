#include "analysis/features/what_if/outcome.h"

#include <numeric>

#include "analysis/model/parallel.h"

namespace slicescope::what_if {
namespace {

/// Counts the starts and ends of a program's rivals up to a time.
class RivalEdges {
public:
    RivalEdges(const Played& played, const Program& own, const Schedule& schedule) {
        const Model& model = *played.model;
        // Those who take turns elsewhere may not have been played.
        if (!model.sharesGpu(own, played.times.slices)) {
            return;
        }
        const auto takesTurns = [&](std::uint32_t tenant) { return played.times.slices[tenant] != kOwnGpu; };
        for (const Program& rival : model.programs) {
            if (&rival != &own && rival.lastWork != kNone && std::ranges::any_of(rival.tenants, takesTurns)) {
                edges_.push_back(schedule.spans[rival.firstWork].start);
                edges_.push_back(schedule.spans[rival.lastWork].end);
            }
        }
        std::ranges::sort(edges_);
    }

    std::ptrdiff_t upTo(Nanos time) const { return std::ranges::upper_bound(edges_, time) - edges_.begin(); }

private:
    std::vector<Nanos> edges_;
};

/// The recording's pauses since the lap before.
struct LapPauses {
    bool comesAfterOne = false;
    Nanos within = 0;
};

LapTimes timesOf(const Loop& loop, const Schedule& schedule, const std::vector<bool>& isKept,
                 std::span<const LapPauses> pauses) {
    // A host that is ahead at the start has work in hand, which for a while hides that it has become the
    // limit.
    const Frame* const first = loop.laps.front().frame;
    const bool runsAhead =
        first != nullptr && loop.laps.size() >= 4 && loop.laps[1].frame->start < first->end;
    LapTimes times;
    Nanos latest = schedule.spans[loop.laps.front().begin].start;
    for (std::size_t index = 0; index < loop.laps.size(); ++index) {
        const Lap& lap = loop.laps[index];
        const Nanos end = endOf(lap, schedule);
        const Nanos step = std::max<Nanos>(0, end - latest);
        latest += step;
        if (!isKept[index]) {
            continue;
        }
        times.steps.push_back({latest - step, latest});
        // Work that ends sooner only lengthens the pause after it.
        const Nanos seen =
            pauses[index].comesAfterOne ? std::min(step, end - schedule.spans[lap.begin].start) : step;
        times.elapsed += std::max<Nanos>(0, seen - pauses[index].within);
        if (lap.frame != nullptr && (!runsAhead || 4 * index >= loop.laps.size())) {
            times.latencies.push_back(end - schedule.spans[lap.begin].start);
            if (lap.frame->period && index > 0 && loop.laps[index - 1].frame + 1 == lap.frame) {
                times.periods.push_back(step);
            }
        }
    }
    return times;
}

/// In a crowd, editing everybody for one program that ends up alone would be most of the work.
Times timesFor(const Program* own, const Scope& scope, const Model& model, std::span<const Edit> edits,
               Lean lean) {
    if (own != nullptr && model.programs.size() > 2) {
        Times times = timesWith(scope, model, edits, lean, own);
        if (!model.sharesGpu(*own, times.slices)) {
            return times;
        }
    }
    return timesWith(scope, model, edits, lean);
}

Outcome outcomeIn(const Trace& trace, const Played& played, const Program& program, const Loop& loop) {
    const Model& model = *played.model;
    const std::array schedules{&model.recorded, &model.replayed, &played.schedule};
    const std::array edges{RivalEdges(played, program, *schedules[0]),
                           RivalEdges(played, program, *schedules[1]),
                           RivalEdges(played, program, *schedules[2])};
    std::vector<bool> isKept;
    const SpanSet& paused = trace.host(program.process).pausedOnGpu();
    std::vector<LapPauses> pauses;
    Nanos latest = model.recorded.spans[loop.laps.front().begin].start;
    for (const Lap& lap : loop.laps) {
        const auto company = [&](std::size_t which) {
            return edges.at(which).upTo(endOf(lap, *schedules.at(which)));
        };
        isKept.push_back(company(0) == company(1) && company(0) == company(2));
        const Nanos end = std::max(latest, endOf(lap, model.recorded));
        const Nanos begin = std::clamp(model.recorded.spans[lap.begin].start, latest, end);
        pauses.push_back(
            {paused.coverage({std::exchange(latest, end), begin}) > 0, paused.coverage({begin, end})});
    }
    if (std::ranges::count(isKept, true) < 2) {
        isKept.assign(isKept.size(), true);
    }
    return {timesOf(loop, model.recorded, isKept, pauses), timesOf(loop, model.replayed, isKept, pauses),
            timesOf(loop, played.schedule, isKept, pauses),
            model.sharesGpu(program, model.times.slices) && !model.sharesGpu(program, played.times.slices)};
}

}  // namespace

std::optional<Nanos> LapTimes::period() const {
    return periods.empty() ? std::nullopt
                           : std::optional(std::reduce(periods.begin(), periods.end()) / std::ssize(periods));
}

Nanos LapTimes::totalLatency() const { return std::reduce(latencies.begin(), latencies.end()); }

void LapTimes::add(const LapTimes& more) {
    elapsed += more.elapsed;
    steps.insert(steps.end(), more.steps.begin(), more.steps.end());
    periods.insert(periods.end(), more.periods.begin(), more.periods.end());
    latencies.insert(latencies.end(), more.latencies.begin(), more.latencies.end());
}

void Outcome::add(const Outcome& more) {
    recorded.add(more.recorded);
    replayed.add(more.replayed);
    changed.add(more.changed);
    isFreed = isFreed || more.isFreed;
}

std::vector<Played> playSamples(const Scope& scope, ProcessId process, std::span<const Edit> edits,
                                Wanted wanted, Lean lean) {
    const std::vector<Model>& models = samplesOf(scope, process).models;
    std::vector<Played> plays(models.size());
    forEachInParallel(models.size(), [&](std::size_t index) {
        const Model& model = models[index];
        const Program* const own = wanted == Wanted::Process ? model.programOf(process) : nullptr;
        Times times = timesFor(own, scope, model, edits, lean);
        const TaskRange only =
            own != nullptr && !model.sharesGpu(*own, times.slices) ? own->tasks : TaskRange{};
        Schedule schedule = edits.empty() ? model.replayed : play(model.graph, times, only);
        plays[index] = {&model, std::move(times), std::move(schedule)};
    });
    return plays;
}

Nanos endOf(const Lap& lap, const Schedule& schedule) {
    Nanos end = schedule.spans[lap.begin].start;
    for (const TaskId task : lap.ends) {
        end = std::max(end, schedule.spans[task].end);
    }
    return end;
}

const Loop* loopOf(const Model& model, ProcessId process, const FrameSeries* series) {
    const Program* const program = model.programOf(process);
    const std::span loops = program != nullptr ? std::span(program->loops) : std::span<const Loop>();
    const auto found = std::ranges::find(loops, series, &Loop::series);
    return found != loops.end() ? &*found : nullptr;
}

std::vector<const FrameSeries*> seriesIn(const Samples& samples, ProcessId process) {
    std::set<const FrameSeries*> found;
    for (const Model& model : samples.models) {
        const Program* const program = model.programOf(process);
        for (const Loop& loop : program != nullptr ? std::span(program->loops) : std::span<const Loop>()) {
            found.insert(loop.series);
        }
    }
    if (found.size() > 1) {
        found.erase(nullptr);
    }
    return {found.begin(), found.end()};
}

Outcome outcomeOf(const Trace& trace, std::span<const Played> plays, ProcessId process,
                  const FrameSeries* series) {
    Outcome outcome;
    for (const Played& played : plays) {
        if (const Loop* const loop = loopOf(*played.model, process, series)) {
            outcome.add(outcomeIn(trace, played, *played.model->programOf(process), *loop));
        }
    }
    return outcome;
}

}  // namespace slicescope::what_if
