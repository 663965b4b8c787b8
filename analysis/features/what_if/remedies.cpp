#include "analysis/features/what_if/remedies.h"

#include "analysis/features/findings/costs.h"
#include "analysis/features/frames/frame_report.h"
#include "analysis/features/stalls/stall_report.h"
#include "analysis/features/what_if/outcome.h"
#include "analysis/model/statistics.h"

namespace slicescope::what_if {
namespace {

Edit alone() {
    return moveOffGpu([](GpuProcessId) { return true; });
}

struct Gain {
    /// Of the steady part, or for a paced loop, of its frames' latencies.
    Nanos time = 0;
    /// The share of the main series' period, or if it is paced of its median latency.
    double ofFrame = 0;

    Gain operator-(const Gain& other) const { return {time - other.time, ofFrame - other.ofFrame}; }
};

/// Prices one process's findings, one after another.
class Pricer {
public:
    Pricer(const Scope& scope, ProcessId process)
        : scope_(scope), process_(process), samples_(samplesOf(scope, process)) {}

    void price(Finding& finding) {
        const std::vector<const FrameSeries*> all = seriesIn(samples_, process_);
        if (all.empty()) {
            return;
        }
        const Remedy& remedy = *finding.remedy;
        const Edit edit = remedy.isOfRivals ? remedy.edit : onlyFor(process_, remedy.edit);
        std::vector<Edit> edits;
        if (!remedy.isOfRivals && isPricedAlone(all.front())) {
            edits.push_back(alone());
        }
        const Gain before = gainOf(edits, all, finding);
        edits.push_back(edit);
        Gain own = gainOf(edits, all, finding) - before;
        Gain added = own;
        if (!applied_.empty()) {
            edits.insert(edits.end() - 1, applied_.begin(), applied_.end());
            added =
                gainOf(edits, all, finding) - gainOf(std::span(edits).first(edits.size() - 1), all, finding);
        }
        if (finding.awaitsCost && finding.premise.empty() &&
            !isWorthTelling(scope_, finding, std::max<Nanos>(0, own.time))) {
            // Another flaw may hide it.
            finding.premise = "With the other findings mended";
            own = added;
        }
        const double kept = std::clamp(fractionOf(added.time, own.time), 0.0, 1.0);
        finding.cost = scaled(std::max<Nanos>(0, own.time), kept);
        if (isWorthTelling(scope_, finding, finding.cost)) {
            applied_.push_back(edit);
        }
        // Samples with none of a rare flaw say nothing of its frames.
        const bool isOfFrames = (samples_.isWhole || remedy.evidence.empty()) && all.front() != nullptr;
        finding.frames =
            isOfFrames ? estimateFrames(scope_, finding.gpuProcess, kept * own.ofFrame) : std::nullopt;
    }

private:
    /// In a crowd, playing everybody for each one's findings would take too long. And turns that the model
    /// cannot follow would drown the gain.
    bool isPricedAlone(const FrameSeries* series) const {
        constexpr std::size_t kCrowd = 8;
        constexpr double kMostError = 0.1;
        if (const std::size_t programs = samples_.models.front().programs.size();
            programs == 1 || programs > kCrowd) {
            return programs > kCrowd;
        }
        const Outcome replay =
            outcomeOf(scope_.trace, playSamples(scope_, process_, {}, Wanted::Process), process_, series);
        return std::abs(fractionOf(replay.replayed.elapsed, replay.recorded.elapsed) - 1) > kMostError;
    }

    Gain gainOf(std::span<const Edit> edits, std::span<const FrameSeries* const> all,
                const Finding& finding) const {
        const GpuProcessId id = finding.gpuProcess;
        Gain most;
        if (edits.empty()) {
            return most;
        }
        const std::vector<Played> plays = playSamples(scope_, process_, edits, Wanted::Process);
        const auto main = std::ranges::find_if(
            all, [&](const FrameSeries* series) { return series != nullptr && series->gpuProcess == id; });
        for (const FrameSeries* const series : all) {
            const Outcome outcome = outcomeOf(scope_.trace, plays, process_, series);
            const bool isPaced = series != nullptr && series->pace.isPaced == true;
            const auto total = [&](const LapTimes& times) {
                return isPaced ? times.totalLatency() : times.elapsed;
            };
            const double share = 1 - outcome.ratioOf(total);
            // Of several loops, each has only its own part of the steady time.
            const Nanos whole = all.size() > 1 && samples_.isWhole ? total(outcome.recorded)
                                : isPaced                          ? timeInFrames(scope_, id)
                                                                   : recordedTimeOf(scope_, id);
            const Nanos time =
                isPaced || finding.remedy->evidence.empty()
                    ? scaled(whole, share)
                    : extend(outcome.recorded, share, finding.remedy->evidence, all.size() == 1);
            most.time = series == all.front() ? time : std::max(most.time, time);
            if (series == (main != all.end() ? *main : all.front()) && !outcome.recorded.latencies.empty()) {
                const bool isLatency = isPaced || !outcome.recorded.period();
                most.ofFrame = 1 - outcome.ratioOf([&](const LapTimes& times) {
                    return isLatency ? median(times.latencies) : *times.period();
                });
            }
        }
        return most;
    }

    /// Outside the frames that were played, each nanosecond of the flaw gains as much as one within them
    /// does.
    static Nanos extend(const LapTimes& recorded, double share, const SpanSet& evidence, bool isOnlyLoop) {
        Nanos seen = 0;
        for (const Span& step : recorded.steps) {
            seen += evidence.coverage(step);
        }
        const Nanos all = evidence.coverage(kAllTime);
        return seen > 0 ? scaled(all, share * fractionOf(recorded.elapsed, seen)) : isOnlyLoop ? all : 0;
    }

    const Scope& scope_;
    const ProcessId process_;
    const Samples& samples_;
    std::vector<Edit> applied_;
};

/// By frame.
std::vector<Nanos> findLatenciesAlone(const Scope& whole, const FrameSeries& series) {
    std::vector<Nanos> latencies(series.frames.size(), -1);
    Nanos gained = 0;
    Nanos lost = 0;
    if (std::ranges::any_of(series.frames, &Frame::lost)) {
        for (const Played& played :
             playSamples(whole, series.process, std::array{alone()}, Wanted::Process)) {
            const Loop* const loop = loopOf(*played.model, series.process, &series);
            for (const Lap& lap : loop != nullptr ? std::span(loop->laps) : std::span<const Lap>()) {
                const Nanos recorded = spanOf(*lap.frame).length();
                const Nanos latency =
                    std::min(recorded, endOf(lap, played.schedule) - played.schedule.spans[lap.begin].start);
                latencies[lap.frame - series.frames.data()] = lap.frame->lost > 0 ? latency : recorded;
                gained += lap.frame->lost > 0 ? recorded - latency : 0;
                lost += lap.frame->lost;
            }
        }
    }
    // The frames that were not played gain as much for each nanosecond that they lost.
    for (std::size_t index = 0; index < latencies.size(); ++index) {
        const Frame& frame = series.frames[index];
        const Nanos gain = scaled(frame.lost, lost > 0 ? fractionOf(gained, lost) : 1);
        latencies[index] = latencies[index] >= 0
                               ? latencies[index]
                               : std::max(spanOf(frame).length() - gain, frame.onGpu - frame.onGpu / 8);
    }
    return latencies;
}

std::vector<std::vector<Nanos>> findAllLatenciesAlone(const Analysis& analysis) {
    const Scope whole(analysis, kAllTime);
    std::vector<std::vector<Nanos>> all;
    for (const FrameSeries& series : framesOf(analysis)) {
        all.push_back(findLatenciesAlone(whole, series));
    }
    return all;
}

}  // namespace

std::shared_ptr<const Remedy> remedyOnHost(const SpanSet& spans) { return remedyOf(cutOnHost(spans), spans); }

std::shared_ptr<const Remedy> remedyOnGpu(const SpanSet& spans) { return remedyOf(cutOnGpu(spans), spans); }

std::shared_ptr<const Remedy> remedyOnBoth(const SpanSet& spans) {
    return remedyOf(
        [host = cutOnHost(spans), gpu = cutOnGpu(spans)](const Editing& editing) {
            host(editing);
            gpu(editing);
        },
        spans);
}

void priceFindings(const Scope& scope, std::span<Finding> findings) {
    std::map<ProcessId, Pricer> pricers;
    for (Finding& finding : findings) {
        if (finding.remedy) {
            pricers.try_emplace(finding.process, scope, finding.process).first->second.price(finding);
        }
    }
}

Nanos latencyAloneOf(const Analysis& analysis, const FrameSeries& series, const Frame& frame) {
    return analysis.once(
        findAllLatenciesAlone)[&series - framesOf(analysis).data()][&frame - series.frames.data()];
}

}  // namespace slicescope::what_if
