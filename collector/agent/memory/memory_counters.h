#pragma once

#include "collector/agent/cupti/cupti.h"
#include "collector/wire/messages.h"

// CUPTI's own counters of unified memory.
namespace slicescope::agent {

/// Only once the driver is initialised, and before the kind is enabled.
CUptiResult configureMemoryCounters(const Cupti& cupti, std::uint32_t devices);

/// With CUPTI's times. Its kind is Unknown for a counter that is newer than we are.
wire::Memory readMemoryCounter(const CUpti_ActivityUnifiedMemoryCounter2& record);

}  // namespace slicescope::agent
