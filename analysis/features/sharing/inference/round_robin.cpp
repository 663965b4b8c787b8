#include <numeric>

#include "analysis/features/sharing/inference/stages.h"
#include "analysis/model/machine_times.h"
#include "analysis/model/statistics.h"

namespace slicescope::inference {
namespace {

struct Player {
    bool busy = false;
    /// What its one kernel in flight still needs, if that is known.
    std::optional<Usual> needs;
    /// Its place in the round: the lowest is next.
    std::uint64_t lastServed = 0;
};

/// All times here are those between which kernels run; emit() widens them to stays.
class Replay {
public:
    Replay(const Evidence& evidence, const UsualDurations& usual, const Schedule& schedule)
        : evidence_(evidence),
          usual_(usual),
          schedule_(schedule),
          dead_(schedule.deadTime),
          players_(evidence.sharing.gpuProcesses.size()) {}

    std::vector<Stay> run() {
        ObservationStream stream(evidence_, dead_ / 4);
        while (const auto observation = stream.next()) {
            if (!last_) {
                since_ = arrivedBy_ = observation->time;
                serve(observation->group, {});
            } else if (!continuesStay(*observation, stream.busyGroups())) {
                switchTo(*observation, stream.busyGroups());
            }
            last_ = observation;
            sawEdge_ = sawEdge_ || observation->edge;
            Player& player = players_[observation->group];
            player.busy = observation->busy && observation->edge;

            const Usual usual = player.busy ? usualOf(*observation) : Usual{};
            // With a rival waiting, a baseline longer than a grant may itself hold an absence.
            const bool trusted = usual.known() && (usual.most < runTime(observation->group) ||
                                                   evidence_.gpuProcesses.size() == 1);
            player.needs = trusted ? std::optional(usual) : std::nullopt;
        }
        if (last_ && sawEdge_) {
            emit({since_, last_->time}, last_->group, false);
        }
        // Priorities, or a rival that is not in the trace, leave it open whose the hidden stays were.
        // One stay in 25 may come out of turn by chance, as when a process has just run out of work.
        if (outOfTurn_ > served_ / 25) {
            for (const std::size_t index : hidden_) {
                stays_[index].guessed = true;
            }
        }
        return std::move(stays_);
    }

private:
    struct Hidden {
        GpuProcessId group = 0;
        Nanos length = 0;
    };

    Nanos runTime(GpuProcessId group) const { return schedule_.runTime[group]; }

    /// Beside an outsider, the longest that a kernel may take would leave too little of an absence to it.
    Usual usualOf(const Observation& observation) const {
        const Usual usual = usual_.of(observation);
        if (!schedule_.hasOutsider || !usual.known()) {
            return usual;
        }
        const Edge& edge = *observation.edge;
        const Nanos typical = std::min(usual.most, usual_.typical(edge.gpuProcess, edge.kernel));
        const Nanos duration =
            spanOf(evidence_.trace.gpuProcess(edge.gpuProcess).kernels()[edge.kernel]).length();
        return usual.showsAbsence(duration)
                   ? Usual{usual.least, typical}
                   : Usual{std::min(duration, usual.least), std::max(duration, usual.most)};
    }

    /// Cuts the holder's stay down to one grant if a rival waited, at the ends that no known duration fixes.
    Span withinGrant(Span running) const {
        const Nanos grant = runTime(last_->group);
        if (!schedule_.hasOutsider || !keepsToGrants() || running.length() <= grant ||
            !rivalWaits(evidence_, last_->group, running)) {
            return running;
        }
        const Nanos end =
            players_[last_->group].needs ? running.end : std::max(last_->time, running.start + grant);
        return {std::max(running.start, std::min(arrivedBy_, end - grant)), end};
    }

    /// Hidden stays are neither squeezed in nor stretched, and what is left over is a hole.
    bool keepsToGrants() const { return schedule_.allowHoles && !schedule_.rough; }

    /// In a round robin, nobody is served twice while another waits.
    void serve(GpuProcessId group, std::span<const GpuProcessId> busy) {
        const auto wasPassedOver = [&](GpuProcessId other) {
            return players_[other].lastServed < players_[group].lastServed;
        };
        outOfTurn_ += std::ranges::any_of(busy, wasPassedOver) ? 1 : 0;
        players_[group].lastServed = ++served_;
    }

    /// A stay with no edge in it is a whole grant, which a kernel near its end cannot fill.
    bool canHide(GpuProcessId group) const { return !players_[group].needs; }

    bool continuesStay(const Observation& next, std::span<const GpuProcessId> busy) const {
        if (next.group != last_->group) {
            return false;
        }
        if (!next.edge) {
            return next.wasBusy;
        }
        const Nanos silence = next.time - last_->time;
        if (silence < machine::kShortestAbsence) {
            return true;
        }
        if (!next.wasBusy) {
            return false;
        }
        const std::optional<Usual>& needs = players_[next.group].needs;
        const Nanos unexplained = silence - (needs ? needs->most : 0);
        for (const GpuProcessId rival : busy) {
            if (rival != next.group && unexplained > (needs ? runTime(rival) / 2 : runTime(rival) + dead_)) {
                return false;
            }
        }
        return !(schedule_.allowHoles && needs && needs->showsAbsence(silence));
    }

    /// When the holder's kernels stopped running, if nothing later corrects it.
    Nanos expiry() const {
        const Player& holder = players_[last_->group];
        if (!holder.busy) {
            return last_->time;
        }
        const Nanos grant = runTime(last_->group);
        // Whole grants, rounded up from three tenths, since a stay is seen late and ends after its last edge.
        const Nanos grants = std::max<Nanos>(1, (last_->time - since_ + scaled(grant, 0.7)) / grant);
        return std::clamp(since_ + grants * grant, last_->time, latestExpiry());
    }

    Nanos latestExpiry() const {
        const Player& holder = players_[last_->group];
        return !holder.busy ? last_->time : holder.needs ? last_->time + holder.needs->most : kAllTime.end;
    }

    /// Between which times the next group's kernels began to run, if its observation bounds that.
    std::optional<Span> arrivalWindow(const Observation& next, Nanos left) const {
        if (!next.wasBusy || !next.edge) {
            return Span{next.time, next.time};
        }
        const std::optional<Usual>& needs = players_[next.group].needs;
        if (!needs) {
            return std::nullopt;
        }
        const Nanos done = next.group == last_->group ? left - last_->time : 0;
        return Span{next.time - (needs->most - done), next.time - std::max<Nanos>(0, needs->least - done)};
    }

    std::optional<GpuProcessId> nextInRound(std::span<const GpuProcessId> busy, GpuProcessId holder,
                                            GpuProcessId arriving) const {
        std::optional<GpuProcessId> next;
        for (const GpuProcessId group : busy) {
            if (group != holder && (canHide(group) || group == arriving) &&
                (!next || players_[group].lastServed < players_[*next].lastServed)) {
                next = group;
            }
        }
        return next;
    }

    /// The whole grants that fit between the holder's leaving and the next observation.
    std::vector<Hidden> planHidden(const Observation& next, std::span<const GpuProcessId> busy, Nanos left,
                                   std::optional<Nanos> arrival) {
        // Bounds the work for a kernel of hours; the stays are then stretched to fit. With few rounds, the
        // odd stay at the end would skew the shares.
        const std::size_t most = schedule_.rough ? 128 * busy.size() : 1U << 16U;
        Nanos round = 0;
        for (const GpuProcessId group : busy) {
            round += canHide(group) ? runTime(group) + dead_ : 0;
        }
        // The room to be gained if the holder left at once and the next came late.
        const Nanos leeway = left - last_->time + next.time - arrival.value_or(next.time);
        std::vector<Hidden> plan;
        GpuProcessId holder = last_->group;
        for (Nanos free = left + dead_; plan.size() < most || holder == next.group;) {
            const auto group = nextInRound(busy, holder, arrival ? kNone : next.group);
            const Nanos room = arrival.value_or(next.time) - free;
            if (!group || (*group == next.group && room <= (runTime(*group) + round) / 2)) {
                break;
            }
            // Whoever shows up next has waited all along, and nobody is served twice meanwhile.
            if (schedule_.hasOutsider && keepsToGrants() && next.wasBusy && !canHide(next.group) &&
                (*group == last_->group || std::ranges::count(plan, *group, &Hidden::group) > 0)) {
                break;
            }
            const bool mustLeave = holder == next.group && plan.empty() && next.wasBusy;
            // Half a grant is nearer to a stay than to none. Where grants are known to be kept, it takes
            // nearly all.
            const bool fits = room >= runTime(*group) / 2 &&
                              (!keepsToGrants() || room + leeway >= scaled(runTime(*group), 0.9));
            if (!fits && !mustLeave) {
                break;
            }
            plan.push_back({*group, runTime(*group)});
            serve(*group, busy);
            free += runTime(*group) + dead_;
            holder = *group;
        }
        return plan;
    }

    void switchTo(const Observation& next, std::span<const GpuProcessId> busy) {
        const GpuProcessId holder = last_->group;
        if (std::optional<Usual>& needs = players_[holder].needs) {
            needs = {needs->least + schedule_.stateTime, needs->most + schedule_.stateTime};
        }
        Nanos left = std::min(expiry(), std::max(last_->time, next.time - dead_));
        const std::optional<Span> window = arrivalWindow(next, left);
        const std::vector<Hidden> plan =
            planHidden(next, busy, left,
                       window ? std::optional(std::midpoint(window->start, window->end)) : std::nullopt);
        Nanos planned = 0;
        for (const Hidden& hidden : plan) {
            planned += hidden.length + dead_;
        }
        Nanos arrival = left + dead_ + planned;
        if (window) {
            arrival = std::clamp(arrival, window->start, window->end);
        } else if (!plan.empty()) {
            arrival = std::max(arrival, next.time - runTime(next.group));
        }
        const Nanos latest = next.wasBusy ? next.time - 1 : next.time;
        arrival = std::clamp(arrival, std::min(last_->time + dead_, latest), latest);

        // Within one kernel of known duration, moving the cut would move the return just as far.
        const bool cutIsFree = holder != next.group || !players_[holder].needs;
        if (cutIsFree) {
            const Nanos fitted = std::clamp(arrival - dead_ - planned, last_->time, latestExpiry());
            // The time until the arrival may be the outsider's, and then says nothing of the cut.
            const bool leavesHole = fitted + dead_ + planned + machine::kShortestAbsence < arrival;
            left = schedule_.hasOutsider && keepsToGrants() && leavesHole ? left : fitted;
        }
        // A context lingers a little before it leaves. A longer hole goes to whoever is in mid-kernel.
        if (const Nanos hole = arrival - dead_ - left; plan.empty() && hole > 0 && !busy.empty()) {
            const bool lingered = hole < machine::kShortestAbsence && last_->edge &&
                                  (!schedule_.hasOutsider || holder != next.group);
            if (!lingered && !schedule_.allowHoles && next.wasBusy) {
                arrival -= hole;
            } else if (lingered || (!schedule_.allowHoles && players_[holder].busy)) {
                left += hole;
            }
        }
        if (std::exchange(sawEdge_, false)) {
            emit(withinGrant({since_, left}), holder, false);
        }
        if (std::optional<Usual>& needs = players_[holder].needs) {
            const Nanos done = left - last_->time;
            needs = {std::max<Nanos>(0, needs->least - done), std::max<Nanos>(0, needs->most - done)};
        }
        emitHidden(plan, {left + dead_, arrival}, planned);
        if (plan.empty() || plan.back().group != next.group) {
            serve(next.group, busy);
        }
        since_ = arrival;
        arrivedBy_ = window ? arrival : next.time;
    }

    void emitHidden(std::span<const Hidden> plan, Span room, Nanos planned) {
        double stretch = fractionOf(std::max<Nanos>(0, room.length()), planned);
        if (keepsToGrants() && stretch > 1) {
            stretch = 1;
        }
        for (Nanos done = 0; const Hidden& hidden : plan) {
            const Nanos start = room.start + scaled(done, stretch);
            done += hidden.length + dead_;
            if (const Span span{start, room.start + scaled(done, stretch) - dead_}; !span.empty()) {
                // Stays that must be stretched by over a quarter to fill the room are not what happened.
                emit(span, hidden.group, schedule_.rough || std::abs(stretch - 1) > 0.25);
                hidden_.push_back(stays_.size() - 1);
            }
        }
    }

    void emit(Span running, GpuProcessId group, bool guessed) {
        // A stay also holds the restoring and saving of its context, taken as half of the dead time.
        const Stay stay{running.start - dead_ / 4, running.end + dead_ / 4, group, guessed};
        if (!stays_.empty() && stays_.back().gpuProcess == group && stay.start <= stays_.back().end + dead_) {
            stays_.back().end = stay.end;
        } else {
            stays_.push_back(stay);
        }
    }

    const Evidence& evidence_;
    const UsualDurations& usual_;
    const Schedule& schedule_;
    Nanos dead_;
    std::vector<Player> players_;
    std::uint64_t served_ = 0;
    std::uint64_t outOfTurn_ = 0;
    /// Where in stays_ those are that no observation supports.
    std::vector<std::size_t> hidden_;
    std::optional<Observation> last_;
    /// The holder's stay is not merely a recorded one.
    bool sawEdge_ = false;
    /// When the holder's kernels began to run.
    Nanos since_ = 0;
    /// The latest that they can have begun.
    Nanos arrivedBy_ = 0;
    std::vector<Stay> stays_;
};

}  // namespace

std::vector<Stay> playRoundRobin(const Evidence& evidence, const UsualDurations& usual,
                                 const Schedule& schedule) {
    return Replay(evidence, usual, schedule).run();
}

}  // namespace slicescope::inference
