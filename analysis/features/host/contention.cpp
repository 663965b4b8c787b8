#include <fmt/format.h>

#include "analysis/features/findings/costs.h"
#include "analysis/features/host/host_gaps.h"
#include "analysis/features/host/host_report.h"
#include "analysis/features/host/workers.h"
#include "analysis/features/what_if/remedies.h"
#include "analysis/model/statistics.h"
#include "analysis/table/format.h"

namespace slicescope {
namespace {

using namespace host;

/// The launching thread's waits in one state, while the GPU waited for that thread.
class Contention {
public:
    Contention(const Scope& scope, GpuProcessId id, ThreadState state) : scope_(scope), id_(id) {
        const Catalog& catalog = scope.trace.catalog();
        std::map<std::tuple<std::uint32_t, std::uint32_t, std::uint32_t>, Nanos> rivals;
        for (const auto& [cause, split] : hostGapsOf(scope)[id].byCause) {
            if (cause == GapCause::Headroom) {
                continue;
            }
            for (const Share& share : split.shares) {
                time_ += share.state == state ? share.time : 0;
                worst_ = share.state == state && (worst_ == nullptr || share.time > worst_->time) ? &share
                                                                                                  : worst_;
            }
            for (const auto& [rival, time] : split.rivals) {
                const StringId name(rival.name);
                if (rival.wait == state && catalog.text(name) == "slicescope") {
                    // It would not be there without the recording.
                    time_ -= time;
                } else if (rival.wait == state) {
                    // Another program counts as one, however many threads it has.
                    rivals[{rival.pid, name == 0 ? rival.tid : 0, rival.name}] += time;
                    named_ += time;
                }
            }
        }
        for (const auto& [key, time] : rivals) {
            rivals_.emplace_back(RivalId{state, std::get<0>(key), std::get<1>(key), std::get<2>(key)}, time);
        }
        std::ranges::stable_sort(rivals_, std::greater(), [](const auto& entry) { return entry.second; });
    }

    std::optional<Finding> findGil() const {
        auto finding = find("gil_contention", "Python's global interpreter lock", "held it");
        if (finding) {
            const std::string work = rivals_.empty() ? "" : workOf(rivals_[0].first).site.function;
            finding->advice = fmt::format(
                "Move {} to another process, or into a library that releases the GIL; one more thread would "
                "not help. Each "
                "call into a framework gives the GIL away, and may wait a whole switch interval to get it "
                "back, so a CUDA "
                "graph or a shorter sys.setswitchinterval() would cut the waits.",
                work.empty() ? "the other thread's work" : work);
        }
        return finding;
    }

    std::optional<Finding> findCores() const {
        // Every machine interrupts a thread now and then.
        constexpr double kLeastShare = 0.05;
        auto finding = fractionOf(time_, recordedTimeOf(scope_, id_)) >= kLeastShare
                           ? find("cpu_contention", "a core", "had the core")
                           : std::nullopt;
        if (finding && hasFewNames()) {
            finding->message += " The trace does not show who had it. A recording as root would.";
            finding->advice =
                "Give the thread a core of its own, or a higher priority. In a container, also check that "
                "its "
                "CPU limit does not throttle it.";
        } else if (finding && rivals_[0].first.name == 0) {
            finding->advice =
                "The program has more busy threads than cores for them. Use fewer (OMP_NUM_THREADS, "
                "torch.set_num_threads, cv2.setNumThreads), or let it use more cores with taskset.";
        } else if (finding) {
            finding->advice = fmt::format(
                "Keep the two on different cores with taskset, or give way to the launching thread: "
                "renice -n 19 -p {}.",
                rivals_[0].first.pid);
        }
        return finding;
    }

private:
    bool hasFewNames() const { return 5 * named_ < time_; }

    std::optional<Finding> find(std::string_view id, std::string_view what, std::string_view verb) const {
        if (time_ <= 0 || worst_ == nullptr) {
            return std::nullopt;
        }
        std::string message =
            fmt::format("In {}, the GPU waited {} while the launching thread waited for {}.",
                        scope_.labelOf(id_), perFrame(scope_, id_, time_), what);
        for (const auto& [rival, time] :
             std::span(rivals_).first(hasFewNames() ? 0 : std::min<std::size_t>(3, rivals_.size()))) {
            if (const double share = fractionOf(time, named_); share >= 0.15 || time == rivals_[0].second) {
                message += fmt::format(" {} {}{}.", labelOf(rival), verb,
                                       share >= 0.9 ? "" : " for " + formatPercent(share) + " of that");
            }
        }
        auto finding = stallFinding(scope_, id_, id, time_, worst_->longest, message);
        if (finding) {
            finding->remedy = what_if::remedyOf(what_if::cutState(worst_->state));
        }
        return finding;
    }

    /// Those of the rival that the trace has.
    std::vector<ThreadId> threadsOf(const RivalId& rival) const {
        const Catalog& catalog = scope_.trace.catalog();
        std::vector<ThreadId> threads = allIds<ThreadId>(catalog.threads().size());
        std::erase_if(threads, [&](ThreadId id) {
            return catalog.processes()[catalog.processOf(id)].pid != rival.pid ||
                   (rival.tid != 0 && catalog.threads()[id].tid != rival.tid);
        });
        return threads;
    }

    MainWork workOf(const RivalId& rival) const {
        return mainWorkOf(scope_, threadsOf(rival), steadySpanOf(scope_, id_));
    }

    std::string labelOf(const RivalId& rival) const {
        const std::vector<ThreadId> threads = threadsOf(rival);
        const std::string who = rival.name != 0
                                    ? fmt::format("The process {} {}",
                                                  scope_.trace.printableText(StringId(rival.name)), rival.pid)
                                : threads.empty() ? fmt::format("Its thread {}", rival.tid)
                                                  : "Its " + threadLabel(scope_.trace.catalog(), threads[0]);
        const std::string work = workOf(rival).site.label();
        return work.empty() ? who : fmt::format("{}, which runs {},", who, work);
    }

    const Scope& scope_;
    GpuProcessId id_;
    Nanos time_ = 0;
    const Share* worst_ = nullptr;
    /// The longest first, and their sum.
    std::vector<std::pair<RivalId, Nanos>> rivals_;
    Nanos named_ = 0;
};

}  // namespace

std::vector<Finding> contentionFindings(const Scope& scope, std::span<const Finding> /*earlier*/) {
    std::vector<Finding> findings;
    for (GpuProcessId id = 0; id < hostGapsOf(scope).size(); ++id) {
        // With no loop in the trace, one long wait may be set-up.
        if (hostGapsOf(scope)[id].byCause.empty() ||
            (isSetUpInDisguise(scope, id, stallTotalsOf(scope)[id].of(GapCause::HostLate)) &&
             isSetUpInDisguise(scope, id, stallTotalsOf(scope)[id].of(GapCause::SyncWakeup)))) {
            continue;
        }
        for (const auto& finding : {Contention(scope, id, ThreadState::Gil).findGil(),
                                    Contention(scope, id, ThreadState::Runnable).findCores()}) {
            if (finding) {
                findings.push_back(*finding);
            }
        }
    }
    return findings;
}

}  // namespace slicescope
