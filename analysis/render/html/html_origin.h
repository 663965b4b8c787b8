#pragma once

#include "analysis/table/report.h"

// How a trace was taken, and what it lacks.
namespace slicescope::html {

/// Plain text: its GPUs, its source and its date, as far as they are known.
std::string describeOrigin(const Trace& trace);

/// For the top of a page; nothing if there are no problems. If the page lists them all below, only the first.
std::string warningsOf(const Report& report, bool areListedBelow = true);

/// Problems, capabilities, facts, and why tables are empty.
std::string originOf(const Trace& trace, const Report& report);

}  // namespace slicescope::html
