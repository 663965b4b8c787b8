#include "analysis/features/sharing/inference/cut_stays.h"

#include "analysis/features/sharing/demand.h"
#include "analysis/model/machine_times.h"
#include "analysis/model/statistics.h"

namespace slicescope::inference {
namespace {

/// A stay's start may lie any time before an observation that no absence is known to precede.
constexpr Nanos kUnbounded = Nanos{1} << 50;

/// What lies between two observations of one group.
struct Silence {
    Span span;
    bool inKernel = false;
    /// Of the one kernel that fills it, if known.
    Usual usual;
    /// From the first to the last observation of other groups within it.
    std::optional<Span> rivalsSeen;
    bool rivalInFlight = false;
    /// It lies between two kernels, of which the second was ready all along.
    bool nextWasQueued = false;
    /// When the first rival within it got the GPU, and when the group got it back, where that is seen.
    std::optional<Nanos> rivalArrival;
    std::optional<Nanos> ownArrival;
};

enum class Reading { Held, Absent, Doubtful };

Reading read(const Silence& silence, Nanos typicalAbsence) {
    const Nanos length = silence.span.length();
    if (silence.rivalsSeen) {
        return Reading::Absent;
    }
    if (length < machine::kShortestAbsence) {
        return Reading::Held;
    }
    if (!silence.inKernel) {
        return silence.rivalInFlight && length >= typicalAbsence / 2 ? Reading::Absent : Reading::Doubtful;
    }
    // A rival that shows no edge stays for a whole slice, so a far shorter excess is not one.
    if (silence.usual.showsAbsence(length) && length - silence.usual.most >= typicalAbsence / 8) {
        return Reading::Absent;
    }
    return !silence.rivalInFlight || length < scaled(typicalAbsence, 0.85) ? Reading::Held
                                                                           : Reading::Doubtful;
}

/// Cuts one group's observations into cut stays.
class Follower {
public:
    void rivalSeenAt(Nanos time, bool isArrival) {
        if (!firstRival_) {
            firstRival_ = time;
            rivalArrival_ = isArrival ? firstRival_ : std::nullopt;
        }
    }
    std::optional<Nanos> rivalArrival() const { return firstRival_ ? rivalArrival_ : std::nullopt; }
    const std::optional<Observation>& last() const { return last_; }
    std::optional<Nanos> firstRival() const { return firstRival_; }

    void see(const Observation& observation) {
        if (!last_) {
            open_ = {.seen = {observation.time, observation.time}, .mostBefore = kUnbounded};
        }
        open_.seen.end = observation.time;
        last_ = observation;
        firstRival_.reset();
    }

    void breakAt(const Silence& silence, Reading reading, Nanos deadTime) {
        const Span span = silence.span;
        Nanos mostAfter = span.length();
        Nanos mostBefore = reading == Reading::Absent ? span.length() : kUnbounded;
        if (silence.rivalsSeen) {
            mostAfter = std::max<Nanos>(0, silence.rivalsSeen->start - span.start - deadTime);
            mostBefore = std::max<Nanos>(0, span.end - silence.rivalsSeen->end - deadTime);
        }
        if (reading == Reading::Absent && silence.usual.known()) {
            mostAfter = std::min(mostAfter, silence.usual.most);
            mostBefore = std::min(mostBefore, silence.usual.most);
        }
        const auto turn = arrival_ && silence.rivalArrival ? std::optional(*silence.rivalArrival - *arrival_)
                                                           : std::nullopt;
        arrival_ = silence.ownArrival;
        if (reading == Reading::Absent && silence.inKernel) {
            cutStays.push_back({open_.seen, open_.mostBefore, mostAfter, span.length(), silence.usual, turn});
        } else if (reading == Reading::Absent) {
            if (silence.nextWasQueued) {
                cutStays.push_back({open_.seen, open_.mostBefore, 0, span.length(), {1, 1}, turn});
            }
            // A context is restored because it has a kernel ready, which then starts at once.
            mostBefore = 0;
        }
        open_ = {.seen = {span.end, span.end}, .mostBefore = mostBefore};
    }

    std::vector<CutStay> cutStays;

private:
    std::optional<Observation> last_;
    std::optional<Nanos> firstRival_;
    std::optional<Nanos> rivalArrival_;
    CutStay open_;
    std::optional<Nanos> arrival_;
};

/// Counts where stays ended while the group still had work, against where its time went.
class CutPlaces {
public:
    void count(const Silence& silence, Reading reading) {
        if (reading == Reading::Held) {
            (silence.inKernel ? timeInKernels_ : timeBetween_) += silence.span.length();
            kernels_ += silence.inKernel ? 1 : 0;
        } else if (reading == Reading::Absent && silence.inKernel) {
            ++inKernel_;
        } else if (reading == Reading::Absent && silence.nextWasQueued) {
            ++between_;
        }
    }

    /// Any GPU lets a kernel finish that has microseconds left. It matters once that grace, estimated
    /// from the surplus of cuts between kernels, is a noticeable part of a stay.
    bool avoidKernels() const {
        const std::int64_t cuts = between_ + inKernel_;
        const double surplus =
            fractionOf(between_, cuts) - fractionOf(timeBetween_, timeBetween_ + timeInKernels_);
        const double kernelsPerStay = fractionOf(kernels_, cuts);
        return between_ >= kLeastSliceSamples / 2 && surplus > std::max(0.02 * kernelsPerStay, 0.05);
    }

private:
    Nanos timeInKernels_ = 0;
    Nanos timeBetween_ = 0;
    std::int64_t kernels_ = 0;
    std::int64_t inKernel_ = 0;
    std::int64_t between_ = 0;
};

/// When a group got the GPU back. A kernel that starts shows it. A kernel that resumes does not, but a rival
/// that ran out of work hands over as quickly as any.
std::optional<Nanos> arrivalAt(const Observation& first, const Observation& rival, bool isDirect,
                               const SwitchGaps& switchGaps) {
    if (!first.wasBusy) {
        return first.time;
    }
    const Nanos dead = switchGaps.leastDeadTime();
    return isDirect && !rival.busy && dead > 0 ? std::optional(rival.time + dead) : std::nullopt;
}

}  // namespace

CutStays findCutStays(const Evidence& evidence, const SwitchGaps& switchGaps, const UsualDurations& usual) {
    const Nanos deadTime = switchGaps.leastDeadTime();
    std::vector<Follower> followers(evidence.sharing.gpuProcesses.size());
    std::vector<CutPlaces> places(followers.size());
    std::optional<Observation> previous;
    ObservationStream stream(evidence);
    while (const auto observation = stream.next()) {
        const bool changedHands = previous && previous->group != observation->group;
        // A third group in mid-kernel may have had a turn in between.
        const bool isDirect =
            changedHands && observation->edge && previous->edge &&
            std::ssize(stream.busyGroups()) == (previous->busy ? 1 : 0) + (observation->wasBusy ? 1 : 0);
        if (changedHands) {
            followers[previous->group].rivalSeenAt(observation->time, isDirect && !observation->wasBusy);
        }
        Follower& follower = followers[observation->group];
        if (const auto& last = follower.last(); last && observation->edge) {
            Silence silence{.span = {last->time, observation->time},
                            .inKernel = observation->wasBusy,
                            .usual = observation->wasBusy ? usual.of(*observation) : Usual{},
                            .rivalInFlight = stream.busyGroups().size() > (observation->wasBusy ? 1U : 0U)};
            if (const auto firstRival = follower.firstRival()) {
                silence.rivalsSeen = Span{*firstRival, previous->time};
                silence.rivalArrival = follower.rivalArrival();
                silence.ownArrival = arrivalAt(*observation, *previous, isDirect, switchGaps);
            }
            const Reading reading = read(silence, usual.typicalAbsence(observation->edge->gpuProcess));
            silence.nextWasQueued =
                reading == Reading::Absent && !silence.inKernel &&
                wasNextInQueue(evidence.trace, evidence.trace.gpuProcess(observation->edge->gpuProcess),
                               observation->edge->kernel, last->time);
            places[observation->group].count(silence, reading);
            if (reading != Reading::Held) {
                follower.breakAt(silence, reading, deadTime);
            }
        }
        follower.see(*observation);
        previous = observation;
    }
    CutStays cutStays{.waitsForBlocks = std::ranges::any_of(places, &CutPlaces::avoidKernels)};
    for (Follower& follower : followers) {
        cutStays.byGroup.push_back(std::move(follower.cutStays));
    }
    return cutStays;
}

}  // namespace slicescope::inference
