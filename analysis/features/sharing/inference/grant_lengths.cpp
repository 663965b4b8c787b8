#include "analysis/features/sharing/inference/grant_lengths.h"

#include "analysis/model/statistics.h"

namespace slicescope::inference {
namespace {

/// Short enough that one misread silence spoils little.
constexpr std::size_t kLongestChain = 12;

Bounds boundsOf(const CutStay& cutStay) { return {cutStay.least(), cutStay.most()}; }

/// Visits runs of two or more consecutive grants that fit the rough run time, and of which all but the
/// last can be linked to the next.
template <class CanLink, class CutStay>
void forEachChain(std::span<const Grant> grants, Bounds rough, CanLink canLink, CutStay cutStay) {
    const auto fits = [&](const Grant& grant) { return boundsOf(grant).meets(rough, kJitter); };
    while (!grants.empty()) {
        std::size_t length = 1;
        while (length < std::min(kLongestChain, grants.size()) && fits(grants[length - 1]) &&
               fits(grants[length]) && canLink(grants[length - 1]) &&
               grants[length - 1].silentSpan().end == grants[length].seen.start) {
            ++length;
        }
        if (length > 1) {
            cutStay(grants.first(length));
        }
        grants = grants.subspan(length);
    }
}

/// Gathers what all parts of one chain say into a single observation, since they are not independent.
class Intersection {
public:
    /// Jitter does not cancel within a few turns, so each part is given some room.
    void narrow(Nanos least, Nanos most, Nanos turns) {
        const Nanos room = scaled(least / turns, kJitter / 4) / turns;
        bounds_ = {std::max(bounds_.least, least / turns - room),
                   std::min(bounds_.most, most / turns + room)};
    }
    Bounds bounds() const {
        return {std::min(bounds_.least, bounds_.most), std::max(bounds_.least, bounds_.most)};
    }

private:
    Bounds bounds_{0, kAllTime.end};
};

}  // namespace

Consensus findRunTime(std::span<const Grant> grants) {
    std::vector<Bounds> observations;
    std::ranges::transform(grants, std::back_inserter(observations), boundsOf);
    const Bounds rough = findConsensus(observations).open;
    // The cut kernel's duration is the unseen end of one grant plus the unseen start of the next.
    const auto canLink = [&](const Grant& grant) {
        return grant.cutKernel.known() && grant.cutKernel.most < rough.least;
    };
    forEachChain(grants, rough, canLink, [&](std::span<const Grant> chain) {
        Intersection runTime;
        for (std::size_t first = 0; first < chain.size(); ++first) {
            Bounds running{chain[first].least(), chain[first].least() + chain[first].mostBefore};
            for (std::size_t last = first + 1; last < chain.size(); ++last) {
                running.least += chain[last - 1].cutKernel.least + chain[last].least();
                running.most += chain[last - 1].cutKernel.most + chain[last].least();
                runTime.narrow(running.least, running.most + chain[last].mostAfter,
                               static_cast<Nanos>(last - first + 1));
            }
        }
        observations.push_back(runTime.bounds());
    });
    return findConsensus(observations);
}

std::optional<Consensus> findTurn(std::span<const Grant> grants, Nanos runTime) {
    constexpr std::size_t kEnoughChains = 3;
    // A kernel longer than a grant may have been away for several rounds.
    const auto canLink = [&](const Grant& grant) {
        const bool cutOnce = (grant.cutKernel.known() && grant.cutKernel.most < runTime) ||
                             (grant.busyRivals > 0 && grant.silence < (2 * *grant.busyRivals + 1) * runTime);
        return grant.busyRivals && cutOnce;
    };
    const auto turnsUntilNext = [&](const Grant& grant) {
        const Nanos unrecorded = std::max<Nanos>(1, (grant.silence - grant.cutKernel.least) / runTime);
        return 1 + (*grant.busyRivals > 0 ? *grant.busyRivals : unrecorded);
    };
    std::vector<Bounds> observations;
    forEachChain(
        grants, {scaled(runTime, 0.9), scaled(runTime, 1.1)}, canLink, [&](std::span<const Grant> chain) {
            Intersection turn;
            for (std::size_t first = 0; first < chain.size(); ++first) {
                Nanos turns = 0;
                for (std::size_t last = first + 1; last < chain.size(); ++last) {
                    turns += turnsUntilNext(chain[last - 1]);
                    const Nanos cutToCut = chain[last].seen.end - chain[first].seen.end;
                    const Nanos startToStart = chain[last].seen.start - chain[first].seen.start;
                    turn.narrow(
                        std::max(cutToCut - chain[first].mostAfter, startToStart - chain[last].mostBefore),
                        std::min(cutToCut + chain[last].mostAfter, startToStart + chain[first].mostBefore),
                        turns);
                }
            }
            observations.push_back(turn.bounds());
        });
    return observations.size() < kEnoughChains ? std::nullopt : std::optional(findConsensus(observations));
}

std::optional<Consensus> findSeenTurn(std::span<const Grant> grants) {
    std::vector<Bounds> observations;
    for (const Grant& grant : grants) {
        if (grant.turn) {
            observations.push_back({*grant.turn, *grant.turn});
        }
    }
    if (std::ssize(observations) < kLeastSliceSamples) {
        return std::nullopt;
    }
    const Consensus turn = findConsensus(observations);
    // The others hold the stay of an unrecorded rival, or the idle time of a context that was slow to leave.
    const auto agreeing = std::ranges::count_if(observations, [&](Bounds seen) {
        return seen.meets({turn.best, turn.best}, kJitter);
    });
    return 4 * agreeing >= 3 * std::ssize(observations) ? std::optional(turn) : std::nullopt;
}

bool haveCommonLength(std::span<const Grant> grants, Nanos runTime) {
    // Most grants are bounded too loosely to object, so those that do are weighed against those that
    // come close enough to support it.
    std::int64_t objecting = 0;
    std::int64_t supporting = 0;
    for (const Grant& grant : grants) {
        if (!boundsOf(grant).meets({runTime, runTime}, kJitter)) {
            ++objecting;
        } else if (grant.least() >= scaled(runTime, 1 - kJitter) ||
                   grant.most() <= scaled(runTime, 1 + kJitter)) {
            ++supporting;
        }
    }
    return objecting <= supporting / 4 + std::ssize(grants) / 50;
}

}  // namespace slicescope::inference
