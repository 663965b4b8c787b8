#include "analysis/model/call_links.h"

#include <algorithm>
#include <numeric>

namespace slicescope {

CallFinder::CallFinder(std::span<const Call> calls) : calls_(calls), byCorrelation_(calls.size()) {
    std::iota(byCorrelation_.begin(), byCorrelation_.end(), 0);
    const auto key = [&](std::uint32_t call) { return std::uint64_t{calls[call].correlation} << 32U | call; };
    if (!std::ranges::is_sorted(byCorrelation_, {}, key)) {
        std::ranges::stable_sort(byCorrelation_, {}, key);
    }
}

std::uint32_t CallFinder::find(std::uint32_t correlation, Nanos workStart) {
    if (correlation == 0 || calls_.empty()) {
        return kNone;
    }
    constexpr std::size_t kNearby = 32;
    std::size_t from = hint_;
    std::size_t to = std::min(hint_ + kNearby, calls_.size() - 1);
    if (correlationAt(from) >= correlation || correlationAt(to) < correlation) {
        from = 0;
        to = calls_.size();
    }
    const auto candidates = std::span(byCorrelation_).subspan(from, to - from);
    std::size_t position =
        from + (std::ranges::lower_bound(candidates, correlation, {},
                                         [&](std::uint32_t call) { return calls_[call].correlation; }) -
                candidates.begin());
    if (position == calls_.size() || correlationAt(position) != correlation) {
        return kNone;
    }
    hint_ = position > 0 ? position - 1 : 0;
    // An id repeats when the 32-bit counter wraps, or for a driver call inside a runtime call. The
    // latest outermost call before the work is the one that issued it.
    std::uint32_t best = byCorrelation_[position];
    const std::size_t last = std::min(position + kNearby, calls_.size());
    for (++position; position < last && correlationAt(position) == correlation; ++position) {
        const Call& later = calls_[byCorrelation_[position]];
        if (later.start >= calls_[best].end && later.start <= workStart) {
            best = byCorrelation_[position];
        }
    }
    return best;
}

}  // namespace slicescope
