#pragma once

#include "analysis/model/trace.h"
#include "collector/events/event_sink.h"

namespace slicescope {

struct TransplantOptions {
    /// Added to every time.
    Nanos shift = 0;
    /// Otherwise a GPU is one with the sink's GPU of the same UUID.
    bool ownGpus = false;
    /// Added to each counter's source, to tell it from its twin in another file.
    std::string origin;
    /// The trace's GPUs that the sink has already, with their ids there.
    std::map<GpuId, GpuId> knownGpus;
};

/// Adds a trace's events to a sink that may hold others, under new ids. Its processes and counters stay
/// its own. Problems and the facts about processes come along; the facts about the whole do not.
/// Returns the new id of each of its GPUs.
std::vector<GpuId> transplant(const Trace& trace, const TransplantOptions& options, EventSink& sink);

}  // namespace slicescope
