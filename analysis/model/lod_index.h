#pragma once

#include <optional>

#include "analysis/model/lanes.h"

namespace slicescope {

/// Cells start at multiples of their length, so that a picture made of them does not shimmer as it pans.
Span cellAround(Nanos time, Nanos length);

/// A level-of-detail index: sums up any run of a lane in logarithmic time, for about two bytes an event.
class LodIndex {
public:
    /// Bits whose meaning is the caller's.
    using Tags = std::uint8_t;

    struct Summary {
        std::size_t count = 0;
        Nanos busy = 0;
        /// The position of the longest event; of equals, the first.
        std::size_t longest = 0;
        /// Those that any of the events has.
        Tags tags = 0;
    };

    /// One event that is at least a cell long, or all the shorter ones that reach into a cell.
    struct Sample : Summary {
        /// The event's, or the cell's.
        Span span;
        bool isCell = false;
    };

    /// There is a tag for each position, or none at all.
    explicit LodIndex(Lane lane, std::vector<Tags> tags = {});

    const Lane& lane() const { return lane_; }
    /// The position of the first event that starts at or after the time, or the lane's size.
    std::size_t firstStartingFrom(Nanos time) const;
    /// The same, but an event that is under way at that time counts too.
    std::size_t firstReaching(Nanos time) const;
    /// Of the positions from `first` up to, but not including, `last`.
    Summary summarise(std::size_t first, std::size_t last) const;
    /// At most two samples for each cell that the range touches, in order of time. Between cells of over
    /// 1,024 events each, up to 16 may count to the next, which spares reading any event.
    std::vector<Sample> sample(Span range, Nanos cellLength) const;

private:
    static constexpr std::size_t kFanOut = 16;
    static constexpr std::size_t kDenseBlocks = 64;

    struct Peak {
        Nanos length = -1;
        std::uint32_t position = 0;
        Tags tags = 0;

        void absorb(const Peak& other);
    };

    /// The start of a block near the cell's end, if both it and the next cell are dense.
    std::optional<std::size_t> roughEndOf(Span cell, std::size_t position) const;
    Peak peakAt(std::size_t position) const;
    Peak peakOfBlocks(std::size_t first, std::size_t last) const;

    Lane lane_;
    std::vector<Tags> tags_;
    /// These two go by block of kFanOut events.
    std::vector<Nanos> blockStarts_;
    std::vector<Nanos> busyBefore_;
    /// Level 0 has a peak for each block, and every further level one for kFanOut of the last.
    std::vector<std::vector<Peak>> pyramid_;
};

}  // namespace slicescope
