#pragma once

#include "analysis/features/frames/work.h"
#include "analysis/features/host/call_origins.h"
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

/// Nowhere, if its file is unknown.
Lead leadTo(const host::Site& site);
/// The innermost frame first, a fact for each. These two add nothing where there is no stack.
void describeStack(const Analysis& analysis, host::Origin origin, Details& details);
/// The user's line. Takes the name of the kernel that the call launched, or 0.
void describeCaller(const Analysis& analysis, const Call& call, StringId kernel, Details& details);

}  // namespace slicescope
