#pragma once

#include "analysis/timeline/details.h"

// What the timeline says about gaps, and about what held a kernel or a transfer.
namespace slicescope {

inline bool isWork(Content content) { return content == Content::Kernels || content == Content::Transfers; }

/// These take a kernel or a transfer.
WorkId workIdOf(const Trace& trace, EventRef work);
Hold holdOf(const Analysis& analysis, EventRef work);

EventRef eventOf(const Trace& trace, GpuProcessId gpuProcess, WorkId work);
/// From when an event could have started to when it did; nothing unless it is work that waited.
std::optional<Span> waitOf(const Timeline& timeline, EventRef event);

std::vector<Details::Fact> factsOf(const Trace& trace, const GpuProcess& gpuProcess, const Gap& gap);
std::vector<Details::Fact> factsOf(const Trace& trace, const GpuProcess& gpuProcess, const Hold& hold);

}  // namespace slicescope
