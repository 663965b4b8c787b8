#include "analysis/model/lod_index.h"

namespace slicescope {

Span cellAround(Nanos time, Nanos length) {
    const Nanos start = time - (time % length + length) % length;
    return {start, start + length};
}

void LodIndex::Peak::absorb(const Peak& other) {
    if (other.length > length || (other.length == length && other.position < position)) {
        length = other.length;
        position = other.position;
    }
    tags |= other.tags;
}

LodIndex::LodIndex(Lane lane, std::vector<Tags> tags) : lane_(std::move(lane)), tags_(std::move(tags)) {
    const std::size_t blocks = (lane_.size() + kFanOut - 1) / kFanOut;
    blockStarts_.reserve(blocks);
    busyBefore_.reserve(blocks + 1);
    pyramid_.emplace_back(blocks);
    Nanos busy = 0;
    for (std::size_t position = 0; position < lane_.size(); ++position) {
        if (position % kFanOut == 0) {
            blockStarts_.push_back(lane_[position].start);
            busyBefore_.push_back(busy);
        }
        const Peak peak = peakAt(position);
        busy += peak.length;
        pyramid_.front()[position / kFanOut].absorb(peak);
    }
    busyBefore_.push_back(busy);

    while (pyramid_.back().size() >= kFanOut) {
        std::vector<Peak> level(pyramid_.back().size() / kFanOut);
        for (std::size_t below = 0; below < level.size() * kFanOut; ++below) {
            level[below / kFanOut].absorb(pyramid_.back()[below]);
        }
        pyramid_.push_back(std::move(level));
    }
}

LodIndex::Peak LodIndex::peakAt(std::size_t position) const {
    return {lane_[position].length(), static_cast<std::uint32_t>(position),
            tags_.empty() ? Tags{0} : tags_[position]};
}

LodIndex::Peak LodIndex::peakOfBlocks(std::size_t first, std::size_t last) const {
    Peak peak;
    for (auto level = pyramid_.begin(); first < last; ++level, first /= kFanOut, last /= kFanOut) {
        while (first < last && first % kFanOut != 0) {
            peak.absorb((*level)[first++]);
        }
        while (first < last && last % kFanOut != 0) {
            peak.absorb((*level)[--last]);
        }
    }
    return peak;
}

std::size_t LodIndex::firstStartingFrom(Nanos time) const {
    const auto later = std::ranges::lower_bound(blockStarts_, time) - blockStarts_.begin();
    const std::size_t position = later == 0 ? 0 : (later - 1) * kFanOut;
    // Counting, unlike stopping at the first, lets the processor fetch the whole block at once.
    std::size_t earlier = 0;
    for (std::size_t at = position; at < std::min(position + kFanOut, lane_.size()); ++at) {
        earlier += lane_[at].start < time ? 1 : 0;
    }
    return position + earlier;
}

std::size_t LodIndex::firstReaching(Nanos time) const {
    const std::size_t next = firstStartingFrom(time);
    return next > 0 && lane_[next - 1].end > time ? next - 1 : next;
}

LodIndex::Summary LodIndex::summarise(std::size_t first, std::size_t last) const {
    Summary summary{.count = last - first};
    Peak peak;
    const auto take = [&](std::size_t position) {
        const Peak own = peakAt(position);
        summary.busy += own.length;
        peak.absorb(own);
    };
    while (first < last && first % kFanOut != 0) {
        take(first++);
    }
    while (first < last && last % kFanOut != 0) {
        take(--last);
    }
    summary.busy += busyBefore_[last / kFanOut] - busyBefore_[first / kFanOut];
    peak.absorb(peakOfBlocks(first / kFanOut, last / kFanOut));
    summary.longest = peak.position;
    summary.tags = peak.tags;
    return summary;
}

std::optional<std::size_t> LodIndex::roughEndOf(Span cell, std::size_t position) const {
    const std::size_t first = position / kFanOut;
    if (first + kDenseBlocks >= blockStarts_.size() || blockStarts_[first + kDenseBlocks] >= cell.end) {
        return std::nullopt;
    }
    const std::size_t next = std::lower_bound(blockStarts_.begin() + static_cast<std::ptrdiff_t>(first),
                                              blockStarts_.end(), cell.end) -
                             blockStarts_.begin();
    // What is left over must be short, and go to a cell that it hardly changes.
    const bool staysDense = next + kDenseBlocks < blockStarts_.size() &&
                            blockStarts_[next + kDenseBlocks] < cell.end + cell.length() &&
                            blockStarts_[next] - blockStarts_[next - 1] < cell.length() / 4;
    return staysDense ? std::optional((next - 1) * kFanOut) : std::nullopt;
}

std::vector<LodIndex::Sample> LodIndex::sample(Span range, Nanos cellLength) const {
    std::vector<Sample> samples;
    Nanos sampledUntil = cellAround(range.start, cellLength).start;
    std::size_t position = firstReaching(sampledUntil);
    bool hasLeftOvers = false;
    while (position < lane_.size()) {
        const Span event = hasLeftOvers ? Span{sampledUntil, sampledUntil} : lane_[position];
        const Nanos from = std::max(event.start, sampledUntil);
        if (from >= range.end) {
            break;
        }
        if (event.length() >= cellLength) {
            samples.push_back({summarise(position, position + 1), event, false});
            ++position;
            continue;
        }
        const Span cell = cellAround(from, cellLength);
        const std::optional<std::size_t> roughEnd = roughEndOf(cell, position);
        hasLeftOvers = roughEnd.has_value();
        std::size_t last = roughEnd ? *roughEnd : firstStartingFrom(cell.end);
        // A long event runs to the end of the cell it starts in, so it can only be the last.
        last -= !roughEnd && lane_[last - 1].length() >= cellLength ? 1 : 0;
        const Nanos overhang = roughEnd ? 0 : std::max<Nanos>(0, lane_[last - 1].end - cell.end);
        Summary summary = summarise(position, last);
        summary.busy = std::min(cellLength, summary.busy - (from - event.start) - overhang);
        samples.push_back({summary, cell, true});
        sampledUntil = cell.end;
        position = overhang > 0 ? last - 1 : last;
    }
    return samples;
}

}  // namespace slicescope
