#include "analysis/features/sharing/blame/losses.h"

#include <map>
#include <unordered_map>

#include "analysis/model/machine_times.h"
#include "analysis/model/parallel.h"

namespace slicescope {
namespace {

/// Splits time that a process spent off the GPU among those who held it.
class Charger {
public:
    Charger(const Sharing& sharing, GpuId gpu, GpuProcessId victim,
            const std::function<void(const Loss&)>& visit)
        : stays_(sharing.gpus[gpu].stays),
          group_(sharing.of(victim).group),
          longestSwitch_(2 * sharing.gpus[gpu].timeSlice.switchCost.value_or(machine::kUsualSwitch)),
          visit_(visit) {}

    void charge(Span absence, bool inKernel) const {
        const auto inside = touching(stays_, absence);
        const auto first = static_cast<std::size_t>(inside.data() - stays_.data());
        for (std::size_t index = first; index <= first + inside.size(); ++index) {
            const Stay* before = index > 0 ? &stays_[index - 1] : nullptr;
            const Stay* stay = index < stays_.size() ? &stays_[index] : nullptr;
            const Span gap{before != nullptr ? before->end : absence.start,
                           stay != nullptr ? stay->start : absence.end};
            // A launch may wait on an idle GPU for reasons of its own, so only a switch is charged.
            const Nanos chargeable = inKernel ? gap.length() : std::min(gap.length(), longestSwitch_);
            if (isRival(stay) && index < first + inside.size()) {
                emit({gap.end - chargeable, stay->end}, absence, *stay, inKernel);
            } else if (isRival(before)) {
                emit({gap.start, gap.start + chargeable}, absence, *before, inKernel);
            }
        }
    }

private:
    bool isRival(const Stay* stay) const { return stay != nullptr && stay->gpuProcess != group_; }
    void emit(Span span, Span absence, const Stay& stay, bool inKernel) const {
        if (const Span lost = span.clippedTo(absence); !lost.empty()) {
            visit_({lost, stay.gpuProcess, inKernel});
        }
    }

    std::span<const Stay> stays_;
    GpuProcessId group_;
    Nanos longestSwitch_;
    const std::function<void(const Loss&)>& visit_;
};

/// One victim's account with one rival.
class Account {
public:
    Account(const Trace& trace, const Sharing& sharing, GpuProcessId victim, GpuProcessId rival)
        : trace_(trace),
          held_(sharing.of(rival != kNone ? rival : victim).held),
          victim_(victim),
          rival_(rival) {
        if (rival != kNone) {
            ahead_ = trace.gpuProcess(rival).kernels();
        }
    }

    /// Losses must come in order of time. Where the rival's kernels overlap, the earlier one is charged.
    void charge(Span loss) {
        Nanos inKernels = 0;
        Nanos from = loss.start;
        const auto chargeTo = [&](const Kernel& kernel) {
            const Span part = spanOf(kernel).clippedTo({from, loss.end});
            if (!part.empty()) {
                const Nanos ran = held_.coverage(part);
                add(trace_.launchOf(kernel).name, ran, part);
                inKernels += ran;
                from = part.end;
            }
        };
        if (lastToEnd_ != nullptr) {
            chargeTo(*lastToEnd_);
        }
        for (; !ahead_.empty() && ahead_.front().start < loss.end; ahead_ = ahead_.subspan(1)) {
            chargeTo(ahead_.front());
            if (lastToEnd_ == nullptr || ahead_.front().end > lastToEnd_->end) {
                lastToEnd_ = ahead_.data();
            }
        }
        add(kNone, loss.length() - inKernels, loss);
    }

    void appendTo(std::vector<Blame>& blames) const {
        for (const auto& [kernel, blame] : byKernel_) {
            blames.push_back(blame);
        }
    }

private:
    void add(StringId kernel, Nanos lost, Span where) {
        if (lost > 0) {
            Blame& blame = byKernel_.try_emplace(kernel, Blame{victim_, rival_, kernel}).first->second;
            blame.lost += lost;
            blame.longest = where.length() > blame.longest.length() ? where : blame.longest;
        }
    }

    const Trace& trace_;
    /// The rival's, if it has kernels.
    SpanSet::Cursor held_;
    GpuProcessId victim_;
    GpuProcessId rival_;
    std::span<const Kernel> ahead_;
    const Kernel* lastToEnd_ = nullptr;
    std::unordered_map<StringId, Blame> byKernel_;
};

}  // namespace

void forEachLoss(const Trace& trace, const Sharing& sharing, GpuProcessId victim, Span range,
                 const std::function<void(const Loss&)>& visit) {
    const GpuProcessSharing& gpuProcess = sharing.of(victim);
    const Charger charger(sharing, trace.gpuOf(victim), victim, visit);
    auto kernels = trace.gpuProcess(victim).kernels();
    Nanos busyUntil = kAllTime.start;
    for (const Span& wanted : touching(gpuProcess.demand.spans(), range)) {
        // No kernel reaches into a stretch of demand from before it.
        kernels = kernels.subspan(startingBefore(kernels, wanted.start).size());
        gpuProcess.held.forEachHole(wanted.clippedTo(range), [&](Span absence) {
            for (; !kernels.empty() && kernels.front().start <= absence.start; kernels = kernels.subspan(1)) {
                busyUntil = std::max(busyUntil, kernels.front().end);
            }
            const Nanos split = std::clamp(busyUntil, absence.start, absence.end);
            if (split > absence.start) {
                charger.charge({absence.start, split}, true);
            }
            if (split < absence.end) {
                charger.charge({split, absence.end}, false);
            }
        });
    }
}

SpanSet lostTimeOf(const Trace& trace, const Sharing& sharing, GpuProcessId victim) {
    SpanSet lost;
    forEachLoss(trace, sharing, victim, kAllTime, [&](const Loss& loss) { lost.append(loss.span); });
    return lost;
}

std::vector<Blame> blameKernels(const Trace& trace, const Sharing& sharing, Span range) {
    std::vector<std::vector<Blame>> byVictim(trace.gpuProcesses().size());
    forEachInParallel(byVictim.size(), [&](std::size_t index) {
        const auto victim = GpuProcessId(index);
        // Rival by rival, so that in a crowd each one's kernels are read in one go.
        std::map<GpuProcessId, std::vector<Span>> losses;
        forEachLoss(trace, sharing, victim, range,
                    [&](const Loss& loss) { losses[loss.rival].push_back(loss.span); });
        for (const auto& [rival, spans] : losses) {
            Account account(trace, sharing, victim, rival);
            for (const Span& loss : spans) {
                account.charge(loss);
            }
            account.appendTo(byVictim[index]);
        }
    });
    std::vector<Blame> blames;
    for (const std::vector<Blame>& own : byVictim) {
        blames.insert(blames.end(), own.begin(), own.end());
    }
    std::ranges::sort(blames, {}, [](const Blame& blame) {
        return std::tuple(-blame.lost, blame.longest.start, blame.victim);
    });
    return blames;
}

}  // namespace slicescope
