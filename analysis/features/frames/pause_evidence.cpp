#include "analysis/features/frames/pause_evidence.h"

#include "analysis/features/host/time_splitter.h"
#include "analysis/features/host/workers.h"
#include "analysis/model/statistics.h"

namespace slicescope::frames {
namespace {

using host::Activity;

/// From each frame's end to the next one's first launch.
struct Pauses {
    /// As parts of the frames' periods.
    std::map<Activity, double> shares;
    double whole = 0;
    SpanSet periods;
    ThreadId thread = kNone;
    std::vector<Nanos> steps;

    double of(std::initializer_list<Activity> activities) const {
        double sum = 0;
        for (const Activity activity : activities) {
            sum += shares.contains(activity) ? shares.at(activity) : 0;
        }
        return sum;
    }
};

Pauses pausesOf(const Analysis& analysis, const FrameSeries& series) {
    const std::span<const Call> calls = analysis.trace.host(series.process).calls();
    const std::span<const Frame> frames = series.steady();
    host::TimeSplitter splitter(host::historiesOf(analysis));
    Pauses pauses;
    for (std::size_t index = 1; index < frames.size(); ++index) {
        const Frame& frame = frames[index];
        const auto launch = std::ranges::lower_bound(calls, frame.firstLaunch, {}, &Call::start);
        if (frame.period && launch != calls.end()) {
            pauses.thread = launch->thread;
            pauses.periods.append({frames[index - 1].firstLaunch, frame.firstLaunch});
            pauses.steps.push_back(frame.firstLaunch - frames[index - 1].firstLaunch);
            splitter.add({std::min(frames[index - 1].end, frame.firstLaunch), frame.firstLaunch},
                         launch->thread, 0, kNone);
        }
    }
    for (const host::Share& share : std::move(splitter).finish().shares) {
        const double part = fractionOf(share.time, pauses.periods.coverage(kAllTime));
        pauses.shares[host::stackIndexOf(analysis).activityOf(share.state, share.stack)] += part;
        pauses.whole += part;
    }
    return pauses;
}

}  // namespace

void weighPauses(const Analysis& analysis, FrameSeries& series) {
    // A loop that sleeps for less of its period has nothing to spare, and so runs at its own pace.
    constexpr double kLeastWait = 0.05;
    constexpr std::size_t kLeastPauses = 3;
    constexpr std::size_t kPausesThatShowAFreeLoop = 10;
    if (analysis.trace.host(series.process).events<ThreadSpan>().empty()) {
        return;
    }
    const Pauses pauses = pausesOf(analysis, series);
    if (pauses.steps.size() < kLeastPauses || pauses.of({Activity::Unknown}) > pauses.whole / 2) {
        return;
    }
    const std::vector<host::Worker> workers =
        host::workersDuring(analysis.trace, host::historiesOf(analysis), pauses.thread, pauses.periods);
    const bool isStarved = !workers.empty() && workers[0].busy() > 0.85;
    const double forOthers = pauses.of({Activity::Queue, Activity::OffCpu, Activity::Sleep});
    const double waiting =
        pauses.of({Activity::Device, Activity::Socket, Activity::Timer}) + (isStarved ? 0 : forOthers);
    Pace& pace = series.pace;
    // A sleep of fixed length, a reply and a lock can each be part of a free loop, which its starts then
    // show.
    const bool followsInput =
        pauses.of({Activity::Device}) >= kLeastWait ||
        (!pace.isPaced && pauses.steps.size() >= kPausesThatShowAFreeLoop &&
         waiting - pauses.of({Activity::Timer}) >= std::max(kLeastWait, pauses.whole / 2));
    // The GIL is handed over as regularly as any clock ticks. A wait for it that no sample met passes for a
    // sleep.
    const bool awaitsGil = pauses.of({Activity::Gil}) > pauses.whole / 2 &&
                           pauses.of({Activity::Device, Activity::Socket, Activity::Timer}) < kLeastWait;
    // Polling spills a look or two at a sync's sleep into the pauses, which counts in a short trace.
    const host::ThreadHistory& history = host::historiesOf(analysis)[pauses.thread];
    const double spilt =
        history.isPolled ? fractionOf(2 * history.period, pauses.periods.coverage(kAllTime)) : 0;
    const bool hardlyWaits = waiting < std::min(kLeastWait, kLeastWait / 5 + spilt);
    if (followsInput && pace.isPaced != true) {
        pace = {.isPaced = true, .beat = median(pauses.steps), .followsInput = true};
        series.waitsWithin = series.origin == FrameSeries::Origin::Nvtx;
    } else if (awaitsGil || (hardlyWaits && (!pace.isBeyondChance || forOthers >= kLeastWait))) {
        // Only a thread that spins until its tick keeps to a clock without waiting.
        pace = {false};
        series.waitsWithin = false;
    }
}

}  // namespace slicescope::frames
