#pragma once

#include "analysis/features/frames/work.h"
#include "analysis/timeline/timeline.h"
#include "analysis/timeline/track.h"

namespace slicescope {

inline constexpr std::size_t kLongestTitle = 100;

Details detailsOf(const Timeline& timeline, EventRef event);

/// These two are cheap enough to follow the pointer.
Details briefDetailsOf(EventRef event);
std::string tooltipOf(EventRef event);

// The GPU work behind an event, and what held it.

/// These give nothing for an event that is neither a kernel nor a transfer.
std::optional<WorkRef> workRefOf(EventRef event);
std::optional<frames::Work> workOf(const Trace& trace, EventRef event);
/// From when it could have started to when it did, if it waited.
std::optional<Span> waitOf(const Analysis& analysis, EventRef event);

Hold holdOf(const Analysis& analysis, WorkRef work);
void describeHold(const Analysis& analysis, WorkRef work, Details& details);

}  // namespace slicescope
