#pragma once

#include <span>
#include <vector>

#include "collector/events/events.h"

namespace slicescope {

/// Finds the call that issued a piece of GPU work, by its correlation id and never by its name.
class CallFinder {
public:
    /// The calls are one process's, sorted by start.
    explicit CallFinder(std::span<const Call> calls);

    /// An index into the calls, or kNone. Fastest when asked in roughly rising order.
    std::uint32_t find(std::uint32_t correlation, Nanos workStart);

    /// Empty if there are no calls at all.
    template <class Work>
    std::vector<std::uint32_t> findAll(std::span<const Work> work) {
        std::vector<std::uint32_t> links;
        if (!calls_.empty()) {
            links.reserve(work.size());
            for (const Work& item : work) {
                links.push_back(find(item.correlation, item.start));
            }
        }
        return links;
    }

private:
    std::uint32_t correlationAt(std::size_t position) const {
        return calls_[byCorrelation_[position]].correlation;
    }

    std::span<const Call> calls_;
    std::vector<std::uint32_t> byCorrelation_;
    std::size_t hint_ = 0;
};

}  // namespace slicescope
