#include "analysis/features/frames/launch_sequence.h"

#include <unordered_map>

#include "analysis/features/frames/draft.h"
#include "collector/base/progress.h"

namespace slicescope::frames {
namespace {

constexpr std::uint32_t kLongestPauseUs = (1U << 24U) - 1;
/// Frameworks upload scalars and shapes in the middle of a step, but nothing of the size of a page.
constexpr std::int64_t kLeastInputBytes = 4096;

/// Gives keys the numbers that follow those of the catalog's own table.
class Numbering {
public:
    explicit Numbering(std::size_t first) : first_(static_cast<std::uint32_t>(first)) {}

    std::uint32_t of(std::uint64_t key) { return numbers_.try_emplace(key, end()).first->second; }
    std::uint32_t end() const { return first_ + static_cast<std::uint32_t>(numbers_.size()); }

private:
    std::uint32_t first_;
    std::unordered_map<std::uint64_t, std::uint32_t> numbers_;
};

class Describer {
public:
    explicit Describer(const WorkList& list)
        : kinds(list.trace().catalog().strings().size()),
          shapes(list.trace().catalog().launches().size()),
          list_(list) {}

    /// What the work of one launch is.
    LaunchSequence::Entry describe(std::span<const WorkId> work) {
        LaunchSequence::Entry entry;
        LaunchId least = kNone;
        for (const WorkId id : work) {
            if (const Transfer* transfer = transferOf(list_.gpuProcess(), id)) {
                entry.isDownload = entry.isDownload || isDownload(transfer->kind);
                entry.isInput =
                    entry.isInput || (isUpload(transfer->kind) && transfer->bytes >= kLeastInputBytes);
            } else {
                least = std::min(least, list_.gpuProcess().kernels()[id].launch);
            }
        }
        entry.computes = least != kNone;
        const Launch launch = entry.computes ? list_.trace().catalog().launches()[least] : Launch{};
        entry.isKnownGraph = launch.graphNode != 0;
        entry.isGraph = entry.computes && (work.size() > 1 || entry.isKnownGraph);
        entry.kind = entry.computes && work.size() == 1 ? std::uint32_t{launch.name}
                                                        : kinds.of(signatureOf(list_, work));
        entry.shape =
            entry.computes
                ? std::uint32_t{least}
                : shapes.of(std::uint64_t{entry.kind} << 40U ^
                            static_cast<std::uint64_t>(transferOf(list_.gpuProcess(), work[0])->bytes));
        return entry;
    }

    Numbering kinds;
    Numbering shapes;

private:
    const WorkList& list_;
};

std::uint32_t correlationOf(const GpuProcess& gpuProcess, WorkId id) {
    const Transfer* transfer = transferOf(gpuProcess, id);
    return transfer != nullptr ? transfer->correlation : gpuProcess.kernels()[id].correlation;
}

/// The work at the front that one call issued.
std::span<const WorkId> firstLaunchOf(const GpuProcess& gpuProcess, std::span<const WorkId> work) {
    const std::uint32_t correlation = correlationOf(gpuProcess, work.front());
    std::size_t count = 1;
    while (correlation != 0 && count < work.size() && correlationOf(gpuProcess, work[count]) == correlation) {
        ++count;
    }
    return work.first(count);
}

}  // namespace

LaunchSequence::LaunchSequence(const WorkList& list, const Lane& lane) : list_(list), work_(lane.work) {
    const bool computes = std::ranges::any_of(work_, [&](WorkId id) { return list[id].isKernel; });
    Describer describer(list);
    std::span waits(lane.waits);
    Nanos weight = 0;
    Nanos busyUntil = kAllTime.start;
    ThreadId thread = kNone;
    entries_.reserve(work_.size() + 1);
    for (std::size_t index = 0; index < work_.size();) {
        checkCancelled();
        const auto work = firstLaunchOf(list.gpuProcess(), work_.subspan(index));
        const Work first = list[work.front()];
        Entry& entry = entries_.emplace_back(describer.describe(work));
        entry.weightBefore = weight;
        entry.firstWork = static_cast<std::uint32_t>(index);
        entry.followsWait = index == 0;
        for (; !waits.empty() && waits.front().start < first.issued(); waits = waits.subspan(1)) {
            entry.followsWait = true;
            busyUntil = std::max(busyUntil, waits.front().end);
        }
        entry.pauseUs =
            std::clamp<Nanos>((first.issued() - busyUntil) / 1000, 0, kLongestPauseUs) & kLongestPauseUs;
        entry.followsOtherThread = std::exchange(thread, first.thread()) != first.thread() && index > 0;
        busyUntil = std::max(busyUntil, first.call != nullptr ? first.call->end : busyUntil);
        for (const WorkId id : work) {
            const Work item = list[id];
            weight += item.isKernel == computes ? std::max<Nanos>(1, item.span.length()) : 0;
            busyUntil = std::max(busyUntil, item.span.end);
        }
        index += work.size();
    }
    entries_.push_back({.weightBefore = weight,
                        .firstWork = static_cast<std::uint32_t>(work_.size()),
                        .pauseUs = kLongestPauseUs,
                        .followsWait = true});
    kinds_ = describer.kinds.end();
    shapes_ = describer.shapes.end();
}

}  // namespace slicescope::frames
