#pragma once

#include <functional>

#include "analysis/report/format.h"

namespace slicescope {

/// Keeps the longest of very many things that have a start and an end, for a table that lists them.
template <class Item>
class Longest {
public:
    void add(const Item& item) {
        ++count_;
        if (item.end - item.start > floor_) {
            items_.push_back(item);
        }
        if (items_.size() == 2 * kMost) {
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
        return count_ <= kMost ? ""
                               : "These are the " + formatCount(kMost) + " longest of " +
                                     counted(static_cast<std::int64_t>(count_), noun) +
                                     "; a narrower range shows the others.";
    }

private:
    static constexpr std::size_t kMost = 5000;

    void trim() {
        std::ranges::stable_sort(items_, std::greater(),
                                 [](const Item& item) { return item.end - item.start; });
        items_.resize(std::min(items_.size(), kMost));
    }

    std::vector<Item> items_;
    std::size_t count_ = 0;
    Nanos floor_ = -1;
};

}  // namespace slicescope
