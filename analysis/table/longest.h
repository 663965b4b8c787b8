#pragma once

#include <functional>
#include <utility>

#include "analysis/table/format.h"

namespace slicescope {

inline constexpr std::size_t kMostListed = 5000;

/// For a table that lists the longest of `count` things. Empty if none was left out.
inline std::string longestNote(std::int64_t count, std::string_view noun) {
    if (std::cmp_less_equal(count, kMostListed)) {
        return "";
    }
    return "These are the " + formatCount(kMostListed) + " longest of " + counted(count, noun) +
           "; a narrower range shows the others.";
}

/// Keeps the longest of very many things that have a start and an end, for a table that lists them.
template <class Item>
class Longest {
public:
    void add(const Item& item) {
        ++count_;
        if (item.end - item.start > floor_) {
            items_.push_back(item);
        }
        if (items_.size() == 2 * kMostListed) {
            trim();
            floor_ = items_.back().end - items_.back().start;
        }
    }

    /// The longest first.
    const std::vector<Item>& finish() {
        trim();
        return items_;
    }

    /// Empty if none was left out.
    std::string note(std::string_view noun) const {
        return longestNote(static_cast<std::int64_t>(count_), noun);
    }

private:
    void trim() {
        std::ranges::stable_sort(items_, std::greater(),
                                 [](const Item& item) { return item.end - item.start; });
        items_.resize(std::min(items_.size(), kMostListed));
    }

    std::vector<Item> items_;
    std::size_t count_ = 0;
    Nanos floor_ = -1;
};

}  // namespace slicescope
