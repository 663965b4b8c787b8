#include <map>

#include "analysis/features/sharing/inference/queue_stalls.h"
#include "analysis/features/sharing/inference/stages.h"
#include "analysis/model/machine_times.h"
#include "analysis/model/statistics.h"

namespace slicescope::inference {
namespace {

bool isLike(Nanos length, Nanos usual) { return std::abs(length - usual) <= usual / 6; }

/// A rival's stays are alike, being its slice or its usual burst. Chance delays are not.
bool areAlike(std::vector<Nanos> lengths, std::size_t leastCount) {
    if (lengths.size() < leastCount) {
        return false;
    }
    const Nanos middle = quantile(lengths, 0.5);
    const auto alike = std::ranges::count_if(lengths, [&](Nanos length) { return isLike(length, middle); });
    return 2 * alike > std::ssize(lengths);
}

/// Includes the short pauses between one transfer and the next.
SpanSet copyingTimeOf(const GpuProcess& gpuProcess) {
    SpanSet set;
    forEachBusySpan(gpuProcess.transfers(), kAllTime,
                    [&](Span span) { set.append(span, machine::kShortestAbsence / 4); });
    return set;
}

template <class CutStay>
void forEachGap(std::span<const Stay> stays, Nanos shortest, CutStay cutStay) {
    for (std::size_t index = 1; index < stays.size(); ++index) {
        if (const Span gap{stays[index - 1].end, stays[index].start}; gap.length() >= shortest) {
            cutStay(gap);
        }
    }
}

/// Finds the kernel that is in flight throughout each of a rising series of gaps.
class KernelAcross {
public:
    explicit KernelAcross(std::span<const Kernel> kernels) : kernels_(kernels) {}

    std::optional<std::uint32_t> find(Span gap) {
        for (; next_ < kernels_.size() && kernels_[next_].start <= gap.start; ++next_) {
            lastToEnd_ = kernels_[next_].end > kernels_[lastToEnd_].end ? next_ : lastToEnd_;
        }
        return next_ > 0 && kernels_[lastToEnd_].end >= gap.end ? std::optional(lastToEnd_) : std::nullopt;
    }

private:
    std::span<const Kernel> kernels_;
    std::uint32_t next_ = 0;
    std::uint32_t lastToEnd_ = 0;
};

/// Time in which a process had work, and that neither it nor a recorded rival can have used.
struct Hole {
    Nanos length = 0;
    /// The name of the kernel that it fell into, or kNone between two.
    StringId place = kNone;
};

std::vector<Hole> holesOf(const Evidence& evidence, GpuProcessId id, const UsualDurations& usual,
                          std::span<const Stay> stays, Nanos shortest) {
    const GpuProcess& gpuProcess = evidence.trace.gpuProcess(id);
    const auto kernels = gpuProcess.kernels();
    const SpanSet copying = copyingTimeOf(gpuProcess);
    const auto ranAsUsual = [&](std::uint32_t index) {
        return index < kernels.size() &&
               spanOf(kernels[index]).length() <= scaled(usual.of(id, index).most, 1.15);
    };
    KernelAcross across(kernels);
    QueueStalls stalls(evidence.trace, gpuProcess);
    std::vector<Hole> holes;
    forEachGap(stays, shortest, [&](Span gap) {
        const auto index = across.find(gap);
        if (copying.coverage(gap) > 0) {
            return;
        }
        if (index && (ranAsUsual(*index - 1) || ranAsUsual(*index + 1))) {
            // The replay gave the kernel the most that it may take.
            const Nanos given = std::max<Nanos>(0, usual.of(id, *index).most - usual.typical(id, *index));
            holes.push_back({gap.length() + std::min(given, gap.length()),
                             evidence.trace.launchOf(kernels[*index]).name});
        } else if (!index && evidence.sharing.of(id).demand.coverage(gap) > scaled(gap.length(), 0.9) &&
                   !stalls.mayHideOwnWork(gap)) {
            holes.push_back({gap.length(), kNone});
        }
    });
    return holes;
}

/// One kernel may simply have two durations, so the like holes must be in different places.
bool recurAlike(std::span<const Hole> holes) {
    std::vector<Nanos> lengths;
    std::ranges::transform(holes, std::back_inserter(lengths), &Hole::length);
    if (!areAlike(lengths, 10)) {
        return false;
    }
    const Nanos usualLength = median(lengths);
    std::map<StringId, std::size_t> byPlace;
    std::size_t alike = 0;
    std::size_t inOnePlace = 0;
    for (const Hole& hole : holes) {
        if (isLike(hole.length, usualLength)) {
            ++alike;
            inOnePlace = std::max(inOnePlace, ++byPlace[hole.place]);
        }
    }
    return alike - inOnePlace >= 2 + alike / 50;
}

/// A rival cuts into whichever kernel is running, whereas data, faults and peers delay particular ones. So
/// the holes must recur in several kernels that together do much of the process's work.
bool spareFewKernels(const Evidence& evidence, GpuProcessId id, const UsualDurations& usual,
                     std::span<const Hole> holes) {
    constexpr std::size_t kEnough = 10;
    std::map<StringId, std::size_t> hits;
    std::size_t inKernels = 0;
    std::size_t inOnePlace = 0;
    for (const Hole& hole : holes) {
        if (hole.place != kNone) {
            ++inKernels;
            inOnePlace = std::max(inOnePlace, ++hits[hole.place]);
        }
    }
    if (inKernels - inOnePlace < kEnough) {
        return false;
    }
    const auto kernels = evidence.trace.gpuProcess(id).kernels();
    Nanos all = 0;
    Nanos struck = 0;
    for (std::uint32_t index = 0; index < kernels.size(); ++index) {
        all += usual.typical(id, index);
        struck += hits.contains(evidence.trace.launchOf(kernels[index]).name) ? usual.typical(id, index) : 0;
    }
    return 3 * struck > all;
}

}  // namespace

Suspicion weighHoles(const Evidence& evidence, const UsualDurations& usual, std::span<const Stay> stays,
                     Nanos shortest) {
    // In simulation, the replay's own errors leave less than this share of the time in 99 runs of 100.
    constexpr double kBeyondError = 0.02;
    Nanos held = 0;
    bool severalGroups = false;
    for (const Stay& stay : stays) {
        held += spanOf(stay).length();
        severalGroups = severalGroups || stay.gpuProcess != stays.front().gpuProcess;
    }
    std::vector<Hole> all;
    bool widespread = false;
    for (const GpuProcessId id : evidence.unmeasured) {
        const std::vector<Hole> holes = holesOf(evidence, id, usual, stays, shortest);
        Nanos length = 0;
        for (const Hole& hole : holes) {
            length += hole.length;
        }
        widespread = widespread ||
                     (length > scaled(held, kBeyondError) && spareFewKernels(evidence, id, usual, holes));
        all.insert(all.end(), holes.begin(), holes.end());
    }
    // Among recorded rivals, a hole is only what their stays leave of an absence, so lengths say less.
    if (recurAlike(all) || (widespread && severalGroups)) {
        return Suspicion::Shown;
    }
    return widespread || severalGroups ? Suspicion::Possible : Suspicion::None;
}

std::vector<Stay> findOutsiderStays(const Evidence& evidence, std::span<const Stay> stays, Nanos shortest,
                                    Nanos switchCost, bool rivalIsKnown) {
    std::vector<Span> found;
    for (const GpuProcessId id : evidence.gpuProcesses) {
        const GpuProcess& gpuProcess = evidence.trace.gpuProcess(id);
        const GpuProcessSharing& sharing = evidence.sharing.of(id);
        const SpanSet copying = copyingTimeOf(gpuProcess);
        KernelAcross across(gpuProcess.kernels());
        QueueStalls stalls(evidence.trace, gpuProcess);
        std::vector<Span> unexplained;
        // Of those that can show a rival by themselves.
        std::vector<Nanos> lengths;
        forEachGap(stays, shortest, [&](Span gap) {
            // A measured context leaves the GPU only for another. Without records, a stall is weaker proof.
            const bool isMeasured =
                sharing.source == Source::Measured && sharing.unrecorded.coverage(gap) == 0;
            if (across.find(gap)) {
                if (rivalIsKnown || isMeasured) {
                    found.push_back(gap);
                }
                return;
            }
            const auto wanted = touching(sharing.demand.spans(), {gap.end - 1, gap.end});
            const Span stall = wanted.empty() ? Span{} : wanted.front().clippedTo(gap);
            if (stall.length() < shortest || copying.coverage(stall) >= stall.length() / 4) {
                return;
            }
            if (isMeasured) {
                found.push_back(stall);
            } else if (!stalls.mayHideOwnWork(stall)) {
                unexplained.push_back(stall);
                if (stalls.isBetweenQueuedKernels(stall)) {
                    lengths.push_back(stall.length());
                }
            }
        });
        if (stalls.waitOnlyForThisGpu() && (rivalIsKnown || areAlike(lengths, 20))) {
            found.insert(found.end(), unexplained.begin(), unexplained.end());
        }
    }
    std::ranges::sort(found, {}, &Span::start);
    std::vector<Stay> outsiders;
    forEachBusySpan(std::span<const Span>(found), kAllTime, [&](Span gap) {
        outsiders.push_back({gap.start + switchCost, gap.end - switchCost, kNone});
    });
    return outsiders;
}

}  // namespace slicescope::inference
