#pragma once

#include "analysis/timeline/excerpt.h"

namespace slicescope::html {

/// The width of a viewport that figureOf draws.
inline constexpr int kTimelineWidth = 800;

/// The excerpt as SVG, with a key to what it uses, its facts and a plain caption. Nothing if it has no lines.
std::string figureOf(const Timeline& timeline, const Excerpt& excerpt, std::string_view caption);

}  // namespace slicescope::html
