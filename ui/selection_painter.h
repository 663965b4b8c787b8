#pragma once

#include "ui/timeline_state.h"

class QColor;
class QPainter;

namespace slicescope {

/// Outlines the selected event, and ties it to its launch, its wait and what held it.
void paintSelection(QPainter& painter, const QColor& outline, const TimelineState& state);

}  // namespace slicescope
