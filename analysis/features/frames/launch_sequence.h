#pragma once

#include <vector>

#include "analysis/features/frames/lanes.h"

namespace slicescope::frames {

/// Counts the launches of a LaunchSequence.
using Position = std::uint32_t;

/// A pause of the host with the GPU idle that is this long is no ordinary step between two launches.
inline constexpr Nanos kShortestRest = 1'000'000;

/// A lane's launches in order: one for each kernel, copy or memset, and one for all the nodes of a graph.
class LaunchSequence {
public:
    struct Entry {
        /// The weight of all before it: their kernels' time, or in a lane with no kernel, their copies'.
        Nanos weightBefore = 0;
        /// Where its work begins in the lane.
        std::uint32_t firstWork = 0;
        /// A small number that is equal for equal kernels, and another for equal kernels of equal size.
        std::uint32_t kind = 0;
        std::uint32_t shape = 0;
        /// For how long before it the GPU was idle with the host in no launch or wait, in microseconds.
        std::uint32_t pauseUs : 24 = 0;
        bool computes : 1 = false;
        bool isGraph : 1 = false;
        /// A graph whose `shape` tells it from another of the same kernels.
        bool isKnownGraph : 1 = false;
        /// An upload too large to be a mere parameter.
        bool isInput : 1 = false;
        bool isDownload : 1 = false;
        bool followsWait : 1 = false;
        bool followsOtherThread : 1 = false;

        Nanos pause() const { return Nanos{pauseUs} * 1000; }
    };

    /// Both must outlive it.
    LaunchSequence(const WorkList& list, const Lane& lane);

    Position size() const { return static_cast<Position>(entries_.size() - 1); }
    /// Takes size() too, which follows a wait and a pause, as position 0 does.
    const Entry& operator[](Position position) const { return entries_[position]; }
    /// One more than the greatest `kind`, and the greatest `shape`.
    std::uint32_t kinds() const { return kinds_; }
    std::uint32_t shapes() const { return shapes_; }

    Nanos weightOf(Position from, Position to) const {
        return entries_[to].weightBefore - entries_[from].weightBefore;
    }
    std::span<const WorkId> workOf(Position from, Position to) const {
        return work_.subspan(entries_[from].firstWork, entries_[to].firstWork - entries_[from].firstWork);
    }
    Nanos issuedAt(Position position) const { return list_[work_[entries_[position].firstWork]].issued(); }
    StreamId streamAt(Position position) const { return list_[work_[entries_[position].firstWork]].stream; }
    const WorkList& list() const { return list_; }

private:
    const WorkList& list_;
    std::span<const WorkId> work_;
    std::vector<Entry> entries_;
    std::uint32_t kinds_ = 0;
    std::uint32_t shapes_ = 0;
};

}  // namespace slicescope::frames
