#include "analysis/features/what_if/prediction.h"

#include <fmt/format.h>

#include "analysis/features/findings/costs.h"
#include "analysis/features/frames/frame_report.h"
#include "analysis/features/stalls/stall_report.h"
#include "analysis/model/statistics.h"
#include "analysis/table/format.h"

namespace slicescope::what_if {
namespace {

constexpr double kMostReplayError = 0.05;

std::optional<Bottleneck> bottleneckOf(std::span<const CriticalPath> paths, bool isPaced) {
    const auto sideOf = [](const Subject& subject) {
        return subject.name == kClockName        ? "its clock"
               : subject.kind == PathKind::Rival ? "other processes"
               : subject.kind <= PathKind::Copy  ? "the GPU"
                                                 : "the host";
    };
    std::map<std::string, std::pair<Nanos, std::string>> sides;
    for (const PathTotal& total : totalsOf(paths)) {
        // Of a paced loop it is the latency that can change.
        if (!isPaced || total.subject.name != kClockName) {
            auto& [time, name] = sides[sideOf(total.subject)];
            name =
                time == 0 && !total.subject.name.starts_with('(') ? elided(total.subject.label(), 60) : name;
            time += total.time;
        }
    }
    const auto most = std::ranges::max_element(sides, {}, [](const auto& side) { return side.second.first; });
    return most != sides.end() ? std::optional(Bottleneck{most->first, most->second.second}) : std::nullopt;
}

/// The plays that predictions are made from. All of a company's processes share them.
struct Plays {
    std::vector<Played> untraced;
    /// By Lean. Only the first is there for Detail::Likely.
    std::vector<std::vector<Played>> changed;
};

Plays playAll(const Scope& scope, ProcessId process, const Plan& plan, Detail detail, Wanted wanted) {
    const std::vector<Model>& models = samplesOf(scope, process).models;
    const bool hasCalibration = std::ranges::any_of(models, [&](const Model& model) {
        return std::ranges::any_of(model.programs, [&](const Program& program) {
            return isCalibrated(scope.trace, program.process);
        });
    });
    Plays plays;
    if (hasCalibration) {
        plays.untraced = playSamples(scope, process, std::array{removeTracing()}, wanted);
    }
    for (const Lean lean : {Lean::Likely, Lean::Quick, Lean::Slow}) {
        if (lean == Lean::Likely || (detail == Detail::All && !plan.edits.empty())) {
            plays.changed.push_back(playSamples(scope, process, plan.edits, wanted, lean));
        }
    }
    return plays;
}

class Predictor {
public:
    Predictor(const Scope& scope, ProcessId process, const Plan& plan, const Plays& plays)
        : scope_(scope),
          process_(process),
          isReplay_(plan.edits.empty()),
          plays_(plays),
          samples_(samplesOf(scope, process)),
          series_(seriesIn(samples_, process).front()) {
        for (const std::vector<Played>& played : plays.changed) {
            outcomes_.push_back(outcomeOf(scope.trace, played, process, series_));
        }
        if (isCalibrated(scope.trace, process)) {
            untraced_ = outcomeOf(scope.trace, plays.untraced, process, series_);
        }
    }

    Prediction run(Detail detail) const {
        Prediction made{.process = process_, .series = series_};
        const LapTimes& recorded = outcomes_.front().recorded;
        const auto summary = series_ != nullptr && !recorded.latencies.empty()
                                 ? summariseFrames(scope_, *series_)
                                 : std::nullopt;
        const bool hasPeriod = summary && summary->period && recorded.period();
        const Figure elapsed = [](const LapTimes& times) { return times.elapsed; };
        const Figure period = [](const LapTimes& times) { return times.period().value_or(0); };
        const Figure latency = [](const LapTimes& times) {
            return times.latencies.empty() ? 0 : median(times.latencies);
        };
        const Figure counts = !summary ? elapsed
                              : hasPeriod && !made.isPaced()
                                  ? period
                                  : [](const LapTimes& times) { return times.totalLatency(); };
        made.replayError = errorOf(counts);
        made.whyNot = whyNot(made.replayError);
        const bool isGiven = made.whyNot.empty();
        made.steady = forecast(recordedTimeOf(scope_, process_), elapsed, isGiven);
        if (summary) {
            made.period =
                hasPeriod ? std::optional(forecast(*summary->period, period, isGiven)) : std::nullopt;
            made.latency = forecast(summary->p50, latency, isGiven);
            made.misses = summary->misses;
            made.predictedMisses =
                isGiven && summary->misses ? std::optional(missesOf(*summary)) : std::nullopt;
        }
        if (detail == Detail::All && hasCalls()) {
            made.before = bottleneckOf(recordedPathsOf(scope_, process_), made.isPaced());
            made.after = isGiven && !isReplay_ ? bottleneckOf(pathsOf(plays_.changed.front()), made.isPaced())
                                               : std::nullopt;
        }
        return made;
    }

private:
    using Figure = Nanos (*)(const LapTimes&);

    bool hasCalls() const { return !scope_.trace.host(process_).calls().empty(); }

    double errorOf(Figure figure) const {
        const Outcome& outcome = outcomes_.front();
        return std::abs(
            fractionOf(figure(outcome.replayed) - figure(outcome.recorded), figure(outcome.recorded)));
    }

    std::string whyNot(double replayError) const {
        const HostProcess& host = scope_.trace.host(process_);
        const Span steady = steadyPartOf(scope_, process_).clippedTo(scope_.range);
        if (!hasCalls()) {
            return "The trace has no calls of CUDA, so nothing shows what waited for what. Record it without "
                   "--light.";
        }
        if (const double unknown =
                fractionOf(host.missingWork().unknown.coverage(steady), recordedTimeOf(scope_, process_));
            unknown > 0.02) {
            return fmt::format(
                "The records of its GPU work are missing for {} of its steady part. Choose a stretch without "
                "them with --from and --to.",
                formatPercent(unknown));
        }
        // The turns are what a replay gets wrong, and a process that is left alone takes none.
        if (replayError > kMostReplayError && !isReplay_ && !outcomes_.front().isFreed) {
            const Model& model = samples_.models.front();
            const bool isShared = model.programOf(process_) != nullptr &&
                                  model.sharesGpu(*model.programOf(process_), model.times.slices);
            return fmt::format(
                "With no change, the model is {} away from the trace, and over {} it is not to be trusted. "
                "{}",
                formatPercent(replayError), formatPercent(kMostReplayError),
                isShared ? "It cannot follow the turns on this GPU; --alone needs none."
                         : "The trace lacks something that held its work up.");
        }
        return "";
    }

    /// Twice the standard error of the samples' ratios.
    double samplingErrorOf(Figure figure) const {
        std::vector<double> ratios;
        for (const Played& played : samples_.isWhole ? std::span<const Played>() : plays_.changed.front()) {
            if (const Outcome outcome = outcomeOf(scope_.trace, {&played, 1}, process_, series_);
                figure(outcome.recorded) > 0) {
                ratios.push_back(outcome.ratioOf(figure) / outcomes_.front().ratioOf(figure));
            }
        }
        double squares = 0;
        for (const double ratio : ratios) {
            squares += (ratio - 1) * (ratio - 1);
        }
        return ratios.size() > 1 ? 2 * std::sqrt(fractionOf(squares, ratios.size() * (ratios.size() - 1)))
                                 : 0;
    }

    Forecast forecast(Nanos recorded, Figure figure, bool isGiven) const {
        Forecast made{recorded};
        if (untraced_ && hasCalls()) {
            made.untraced = scaled(recorded, untraced_->ratioOf(figure));
        }
        if (!isGiven) {
            return made;
        }
        const Outcome& likely = outcomes_.front();
        const double ratio =
            isReplay_ ? fractionOf(figure(likely.replayed), figure(likely.recorded)) : likely.ratioOf(figure);
        Estimate estimate{scaled(recorded, ratio), scaled(recorded, ratio), scaled(recorded, ratio)};
        for (const Outcome& leaning : std::span(outcomes_).subspan(1)) {
            estimate.low = std::min(estimate.low, scaled(recorded, leaning.ratioOf(figure)));
            estimate.high = std::max(estimate.high, scaled(recorded, leaning.ratioOf(figure)));
        }
        const double error = std::hypot(likely.isFreed ? 0 : errorOf(figure), samplingErrorOf(figure));
        made.predicted = {estimate.likely, scaled(estimate.low, std::max(0.0, 1 - error)),
                          scaled(estimate.high, 1 + error)};
        return made;
    }

    Estimate missesOf(const FrameSummary& summary) const {
        const Nanos deadline = deadlinesOf(scope_)[process_].value_or(0);
        std::vector<std::int64_t> counts;
        for (const Outcome& outcome : outcomes_) {
            const auto late = std::ranges::count_if(outcome.changed.latencies,
                                                    [&](Nanos latency) { return latency > deadline; });
            // The warm-up is not played, and stays as late as it was.
            const auto early =
                std::ranges::count_if(summary.frames.first(summary.frames.size() - summary.steady.size()),
                                      [&](const Frame& frame) { return spanOf(frame).length() > deadline; });
            counts.push_back(early + std::llround(fractionOf(late * std::ssize(summary.steady),
                                                             outcome.changed.latencies.size())));
        }
        return {counts.front(), std::ranges::min(counts), std::ranges::max(counts)};
    }

    std::vector<CriticalPath> pathsOf(std::span<const Played> plays) const {
        std::vector<CriticalPath> paths;
        for (const Played& played : plays) {
            if (const Loop* const loop = loopOf(*played.model, process_, series_)) {
                paths.push_back(
                    criticalPathOf(scope_, *played.model, played.times, played.schedule, process_, *loop));
            }
        }
        return paths;
    }

    const Scope& scope_;
    const ProcessId process_;
    const bool isReplay_;
    const Plays& plays_;
    const Samples& samples_;
    const FrameSeries* const series_;
    std::vector<Outcome> outcomes_;
    std::optional<Outcome> untraced_;
};

}  // namespace

std::vector<CriticalPath> recordedPathsOf(const Scope& scope, ProcessId process) {
    const Samples& samples = samplesOf(scope, process);
    const std::vector<const FrameSeries*> all = seriesIn(samples, process);
    std::vector<CriticalPath> paths;
    for (const Model& model : samples.models) {
        if (const Loop* const loop = all.empty() ? nullptr : loopOf(model, process, all.front())) {
            paths.push_back(criticalPathOf(scope, model, model.times, model.recorded, process, *loop));
        }
    }
    return paths;
}

std::optional<Prediction> predictFor(const Scope& scope, ProcessId process, const Plan& plan, Detail detail) {
    if (seriesIn(samplesOf(scope, process), process).empty()) {
        return std::nullopt;
    }
    return Predictor(scope, process, plan, playAll(scope, process, plan, detail, Wanted::Process))
        .run(detail);
}

std::vector<Prediction> predict(const Scope& scope, const Plan& plan, Detail detail) {
    std::map<const Samples*, std::vector<ProcessId>> companies;
    for (ProcessId process = 0; process < scope.trace.catalog().processes().size(); ++process) {
        if (scope.shows(process) && std::ranges::count(plan.absent, process) == 0 &&
            !seriesIn(samplesOf(scope, process), process).empty()) {
            companies[&samplesOf(scope, process)].push_back(process);
        }
    }
    std::vector<Prediction> predictions;
    for (const auto& [samples, processes] : companies) {
        const Plays plays = playAll(scope, processes.front(), plan, detail, Wanted::Company);
        for (const ProcessId process : processes) {
            predictions.push_back(Predictor(scope, process, plan, plays).run(detail));
        }
    }
    std::ranges::stable_sort(predictions, {}, [&](const Prediction& one) {
        return scope.trace.catalog().processes()[one.process].pid;
    });
    return predictions;
}

}  // namespace slicescope::what_if
