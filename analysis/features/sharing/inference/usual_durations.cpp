#include "analysis/features/sharing/inference/usual_durations.h"

#include <array>
#include <unordered_map>

#include "analysis/model/parallel.h"
#include "analysis/model/statistics.h"

namespace slicescope::inference {
namespace {

constexpr std::uint32_t kNoReference = kNone;

struct Roles {
    std::vector<std::uint32_t> ofKernel;
    std::size_t count = 0;
};

/// One kernel with one shape may serve several layers of a network, and take another time in each.
/// The two launches before it in its stream tell those roles apart.
Roles findRoles(std::span<const Kernel> kernels) {
    Roles roles;
    roles.ofKernel.reserve(kernels.size());
    std::unordered_map<StreamId, std::pair<LaunchId, LaunchId>> before;
    std::unordered_map<std::uint64_t, std::uint32_t> known;
    for (const Kernel& kernel : kernels) {
        constexpr std::uint64_t kMix = 0x9E3779B97F4A7C15U;
        auto& [last, lastButOne] = before[kernel.stream];
        const std::uint64_t key = (lastButOne * kMix + last) * kMix + kernel.launch;
        roles.ofKernel.push_back(
            known.try_emplace(key, static_cast<std::uint32_t>(known.size())).first->second);
        lastButOne = std::exchange(last, kernel.launch);
    }
    roles.count = known.size();
    return roles;
}

/// The durations of a role's latest launches.
class Window {
public:
    void push(std::uint32_t duration) { durations_[next_++ % durations_.size()] = duration; }

    /// kNoReference unless enough launches are there for one of them to have run undisturbed.
    std::uint32_t shortest() const {
        constexpr std::size_t kEnough = 5;
        return next_ < kEnough ? kNoReference : std::ranges::min(durations_);
    }

private:
    std::array<std::uint32_t, 8> durations_{kNoReference, kNoReference, kNoReference, kNoReference,
                                            kNoReference, kNoReference, kNoReference, kNoReference};
    std::size_t next_ = 0;
};

}  // namespace

class UsualDurations::Estimator {
public:
    Estimator(const Trace& trace, std::span<const Kernel> kernels, const std::vector<KernelFlags>& flags,
              const std::vector<bool>& interrupted)
        : trace_(trace),
          kernels_(kernels),
          flags_(flags),
          interrupted_(interrupted),
          roles_(findRoles(kernels)) {}

    OfGpuProcess run() {
        compareWithNeighbours();
        forgetAlwaysInterrupted();
        const std::vector<bool> steady = findSteadyRoles();
        const Nanos absence = typicalAbsence(steady);
        std::vector<std::uint8_t> spread = spreads(steady, absence);
        std::vector<std::uint8_t> surplus = surpluses(spread);
        return {std::move(shortest_), std::move(spread), std::move(surplus), absence};
    }

private:
    std::uint32_t reference(std::size_t index) const {
        const bool disturbed = interrupted_[index] || flags_[index].concurrent;
        const Nanos duration = std::clamp<Nanos>(spanOf(kernels_[index]).length(), 1, kNoReference);
        return disturbed ? kNoReference : static_cast<std::uint32_t>(duration);
    }

    /// Visits each kernel that has a baseline with its role, the baseline, and by how much it overran.
    template <class CutStay>
    void forEachOverrun(bool interrupted, CutStay cutStay) const {
        for (std::size_t index = 0; index < kernels_.size(); ++index) {
            if (const Nanos least = shortest_[index]; least > 0 && interrupted_[index] == interrupted) {
                cutStay(roles_.ofKernel[index], least, spanOf(kernels_[index]).length() - least);
            }
        }
    }

    /// Takes the longer of the shortest before and the shortest after: when the GPU's clock steps, one
    /// side is still at this launch's speed.
    void compareWithNeighbours() {
        shortest_.resize(kernels_.size());
        unsettled_.resize(kernels_.size());
        std::vector<Window> windows(roles_.count);
        for (std::size_t index = 0; index < kernels_.size(); ++index) {
            shortest_[index] = windows[roles_.ofKernel[index]].shortest();
            windows[roles_.ofKernel[index]].push(reference(index));
        }
        windows.assign(roles_.count, {});
        for (std::size_t index = kernels_.size(); index-- > 0;) {
            Window& later = windows[roles_.ofKernel[index]];
            const auto [shorter, longer] = std::minmax({shortest_[index], later.shortest()});
            const bool unknown = shorter == kNoReference || flags_[index].concurrent ||
                                 trace_.launchOf(kernels_[index]).isWholeGraph();
            shortest_[index] =
                unknown ? 0 : std::min(reference(index), longer == kNoReference ? shorter : longer);
            unsettled_[index] =
                longer != kNoReference && longer > shorter + shorter / 25 + machine::kTimerError;
            later.push(reference(index));
        }
    }

    /// A kernel longer than a slice is switched out in every launch, often unseen, so its shortest
    /// launch is no baseline. That shows when launches known to be interrupted take no longer.
    void forgetAlwaysInterrupted() {
        std::vector<std::int64_t> doubt(roles_.count);
        forEachOverrun(true, [&](std::uint32_t role, Nanos, Nanos overrun) {
            doubt[role] += overrun > machine::kShortestAbsence / 2 ? -1 : 4;
        });
        for (std::size_t index = 0; index < kernels_.size(); ++index) {
            const bool implausible =
                interrupted_[index] && shortest_[index] >= spanOf(kernels_[index]).length();
            shortest_[index] = doubt[roles_.ofKernel[index]] > 0 || implausible ? 0 : shortest_[index];
        }
    }

    /// A steady kernel takes its usual time or, when switched out, far longer, but seldom a little longer.
    std::vector<bool> findSteadyRoles() const {
        std::vector<std::int64_t> score(roles_.count);
        forEachOverrun(false, [&](std::uint32_t role, Nanos least, Nanos overrun) {
            score[role] += overrun <= least / 25 + machine::kTimerError ? 1 : overrun <= least / 2 ? -2 : 0;
        });
        std::vector<bool> steady;
        steady.reserve(score.size());
        for (const std::int64_t points : score) {
            steady.push_back(points > 0);
        }
        return steady;
    }

    Nanos typicalAbsence(const std::vector<bool>& steady) const {
        std::vector<Nanos> absences;
        forEachOverrun(true, [&](std::uint32_t, Nanos, Nanos overrun) { absences.push_back(overrun); });
        forEachOverrun(false, [&](std::uint32_t role, Nanos least, Nanos overrun) {
            if (Usual{least, steady[role] ? least : scaled(least, 2.5)}.showsAbsence(least + overrun)) {
                absences.push_back(overrun);
            }
        });
        return absences.empty() ? 0 : quantile(absences, 0.5);
    }

    /// Slower than usual, but not by as much as an absence usually makes it.
    bool ranSlowly(std::size_t index) const {
        if (index >= kernels_.size() || interrupted_[index]) {
            return false;
        }
        const Nanos least = shortest_[index];
        const Nanos overrun = spanOf(kernels_[index]).length() - least;
        return overrun > least / 12 + machine::kTimerError && overrun < least + least / 4;
    }

    std::vector<std::uint8_t> spreads(const std::vector<bool>& steady, Nanos absence) {
        constexpr Nanos kWidest = std::numeric_limits<std::uint8_t>::max();
        std::vector<Nanos> ofRole(roles_.count);
        forEachOverrun(false, [&](std::uint32_t role, Nanos least, Nanos overrun) {
            if (!steady[role] && overrun <= 2 * least + machine::kTimerError &&
                (absence == 0 || overrun < scaled(absence, 0.6))) {
                ofRole[role] = std::max(ofRole[role], overrun * kSpreadUnits / least + 2);
            }
        });
        std::size_t steadyLaunches = 0;
        std::size_t unsettledLaunches = 0;
        for (std::size_t index = 0; index < kernels_.size(); ++index) {
            if (steady[roles_.ofKernel[index]]) {
                ++steadyLaunches;
                unsettledLaunches += unsettled_[index] ? 1 : 0;
            }
        }
        const bool clockIsRestless = 8 * unsettledLaunches > steadyLaunches;
        std::vector<std::uint8_t> spread(kernels_.size());
        for (std::size_t index = 0; index < kernels_.size(); ++index) {
            const std::uint32_t role = roles_.ofKernel[index];
            const bool unknown = !steady[role] && (ofRole[role] == 0 || ofRole[role] > kWidest);
            shortest_[index] = unknown ? 0 : shortest_[index];
            // While the clock is changing, a launch may take twice as long as its neighbours.
            const bool drifting = steady[role] && (clockIsRestless || unsettled_[index] ||
                                                   (ranSlowly(index - 1) && ranSlowly(index + 1)));
            spread[index] =
                static_cast<std::uint8_t>(drifting ? kSpreadUnits : std::min(ofRole[role], kWidest));
        }
        return spread;
    }

    /// By how much the undisturbed launches of each kernel's role exceed their baselines on average.
    std::vector<std::uint8_t> surpluses(const std::vector<std::uint8_t>& spread) const {
        std::vector<std::pair<Nanos, Nanos>> sums(roles_.count);
        for (std::size_t index = 0; index < kernels_.size(); ++index) {
            const Nanos least = shortest_[index];
            const Nanos overrun = spanOf(kernels_[index]).length() - least;
            if (!interrupted_[index] && overrun * kSpreadUnits <= least * spread[index]) {
                sums[roles_.ofKernel[index]].first += overrun;
                sums[roles_.ofKernel[index]].second += least;
            }
        }
        std::vector<std::uint8_t> ofRole;
        ofRole.reserve(sums.size());
        for (const auto& [overrun, least] : sums) {
            ofRole.push_back(
                static_cast<std::uint8_t>(std::clamp<Nanos>(scaled(kSurplusUnits, fractionOf(overrun, least)),
                                                            0, std::numeric_limits<std::uint8_t>::max())));
        }
        std::vector<std::uint8_t> surplus(kernels_.size());
        std::ranges::transform(roles_.ofKernel, surplus.begin(),
                               [&](std::uint32_t role) { return ofRole[role]; });
        return surplus;
    }

    const Trace& trace_;
    std::span<const Kernel> kernels_;
    const std::vector<KernelFlags>& flags_;
    const std::vector<bool>& interrupted_;
    Roles roles_;
    std::vector<std::uint32_t> shortest_;
    /// The launches before it and after it ran at different speeds.
    std::vector<bool> unsettled_;
};

UsualDurations::UsualDurations(const Evidence& evidence, const SwitchGaps& switchGaps)
    : gpuProcesses_(evidence.sharing.gpuProcesses.size()) {
    forEachInParallel(evidence.unmeasured.size(), [&](std::size_t index) {
        const GpuProcessId id = evidence.unmeasured[index];
        gpuProcesses_[id] = Estimator(evidence.trace, evidence.trace.gpuProcess(id).kernels(),
                                      evidence.sharing.of(id).flags, switchGaps.interrupted[id])
                                .run();
    });
}

}  // namespace slicescope::inference
