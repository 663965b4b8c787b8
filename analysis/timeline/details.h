#pragma once

#include "analysis/timeline/timeline.h"

namespace slicescope {

inline constexpr std::size_t kLongestTitle = 100;

Details detailsOf(const Timeline& timeline, EventRef event);

/// These two are cheap enough to follow the pointer.
Details briefDetailsOf(EventRef event);
std::string tooltipOf(EventRef event);

}  // namespace slicescope
