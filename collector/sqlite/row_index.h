#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

namespace slicescope::sqlite {

/// Rows in the order of a key, such as their start. With their ends, it also skips those that end too early.
class RowIndex {
public:
    struct Entry {
        std::int64_t key = 0;
        const void* row = nullptr;
    };

    explicit RowIndex(std::vector<Entry> entries) : entries_(std::move(entries)) {
        if (!std::ranges::is_sorted(entries_, {}, &Entry::key)) {
            std::ranges::stable_sort(entries_, {}, &Entry::key);
        }
    }

    const void* rowAt(std::size_t position) const { return entries_[position].row; }
    /// The positions of the keys from `low` to `high`, both included. `hint` is any position, and saves time
    /// if it is a little before them, as in a join of two tables that are both in order.
    std::pair<std::size_t, std::size_t> find(std::int64_t low, std::int64_t high, std::size_t hint) const {
        const bool isAhead = hint > 0 && hint <= entries_.size() && entries_[hint - 1].key < low;
        const std::size_t first =
            gallop(isAhead ? hint : 0, [low](const Entry& entry) { return entry.key < low; });
        return {first, gallop(first, [high](const Entry& entry) { return entry.key <= high; })};
    }

    bool hasEnds() const { return !latestEnds_.empty(); }
    template <class EndOf>
    void addEnds(EndOf endOf) {
        std::vector<std::int64_t> level(entries_.size());
        std::ranges::transform(entries_, level.begin(), [&](const Entry& entry) { return endOf(entry.row); });
        while (latestEnds_.emplace_back(std::move(level)).size() > 1) {
            const std::vector<std::int64_t>& below = latestEnds_.back();
            level.assign(((below.size() - 1) >> kFanBits) + 1, std::numeric_limits<std::int64_t>::min());
            for (std::size_t index = 0; index < below.size(); ++index) {
                level[index >> kFanBits] = std::max(level[index >> kFanBits], below[index]);
            }
        }
    }
    /// The first position from this one on whose row ends at or after the time. At least `stop` if there is
    /// none.
    std::size_t skipEndingBefore(std::size_t position, std::size_t stop, std::int64_t time) const {
        while (position < stop && latestEnds_[0][position] < time) {
            std::size_t level = 0;
            while (level + 1 < latestEnds_.size() &&
                   position % (std::size_t{1} << (kFanBits * (level + 1))) == 0 &&
                   latestEnds_[level + 1][position >> (kFanBits * (level + 1))] < time) {
                ++level;
            }
            position += std::size_t{1} << (kFanBits * level);
        }
        return position;
    }

private:
    static constexpr std::size_t kFanBits = 3;

    template <class IsBefore>
    std::size_t gallop(std::size_t from, IsBefore isBefore) const {
        std::size_t reach = 1;
        for (; from + reach < entries_.size() && isBefore(entries_[from + reach]); reach *= 4) {
            from += reach;
        }
        const Entry* const all = entries_.data();
        return std::partition_point(all + from, all + std::min(from + reach, entries_.size()), isBefore) -
               all;
    }

    std::vector<Entry> entries_;
    /// The rows' ends, and then the latest of each eight of the level before.
    std::vector<std::vector<std::int64_t>> latestEnds_;
};

}  // namespace slicescope::sqlite
