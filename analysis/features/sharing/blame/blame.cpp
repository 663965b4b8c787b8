#include <map>
#include <unordered_map>

#include "analysis/features/sharing/blame/losses.h"

namespace slicescope {
namespace {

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

std::vector<Blame> blameKernels(const Trace& trace, const Sharing& sharing, Span range) {
    std::vector<Blame> blames;
    for (GpuProcessId victim = 0; victim < trace.gpuProcesses().size(); ++victim) {
        std::map<GpuProcessId, Account> accounts;
        forEachLoss(trace, sharing, victim, range, [&](const Loss& loss) {
            accounts.try_emplace(loss.rival, trace, sharing, victim, loss.rival)
                .first->second.charge(loss.span);
        });
        for (const auto& [rival, account] : accounts) {
            account.appendTo(blames);
        }
    }
    std::ranges::sort(blames, {}, [](const Blame& blame) {
        return std::tuple(-blame.lost, blame.longest.start, blame.victim);
    });
    return blames;
}

}  // namespace slicescope
