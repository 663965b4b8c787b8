#pragma once

#include <span>

#include "collector/events/event_sink.h"
#include "collector/probe/observation.h"

namespace slicescope::probe {

/// Turns two observations into a trace on the monotonic clock. The stretches in which a kernel was
/// seen running become pairs of ContextSwitch events.
void addEvents(std::span<const Observation> observations, EventSink& sink);

}  // namespace slicescope::probe
