#pragma once

#include <QPalette>

#include "ui/timeline/timeline_state.h"

namespace slicescope {

void paintTimeline(QPainter& painter, const QPalette& palette, const TimelineState& state);

/// Outlines the selected event, and ties it to its launch, its wait and what held it.
void paintSelection(QPainter& painter, const QColor& outline, const TimelineState& state);

/// A line at the pointer, with its time and its distance from the selected event.
void paintCursor(QPainter& painter, const QPalette& palette, const TimelineState& state);

}  // namespace slicescope
