#pragma once

#include <string>
#include <vector>

#include "analysis/features/frames/work.h"

namespace slicescope::frames {

/// It takes this many to be a repetition.
inline constexpr std::size_t kLeastFrames = 3;

/// The name of a series that the program has given no name.
inline constexpr const char* kStep = "step";

/// A frame before it is timed.
struct Draft {
    Nanos start = 0;
    /// In the order of issue, and never empty.
    std::vector<WorkId> work;
    /// Another loop ran between the frame before and this one.
    bool followsBreak = false;
};

struct DraftSeries {
    std::string name;
    /// Sorted by start.
    std::vector<Draft> drafts;
    bool isFromRanges = false;
};

/// Equal for stretches of work that are alike, even if parallel streams change their order.
std::uint64_t signatureOf(const WorkList& list, std::span<const WorkId> work);

/// One thread may serve several timers, such as a 30 Hz model and a 10 Hz one. If the drafts fall into kinds
/// that each keep a beat of their own, moves each kind into a series. Otherwise leaves them, and gives none.
std::vector<DraftSeries> splitByTimer(const WorkList& list, DraftSeries& series);

}  // namespace slicescope::frames
