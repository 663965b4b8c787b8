#pragma once

#include <QPalette>

#include "ui/timeline/timeline_state.h"

class QPainter;

namespace slicescope {

void paintTimeline(QPainter& painter, const QPalette& palette, const TimelineState& state);

}  // namespace slicescope
