#pragma once

#include "analysis/report/report.h"

// How a trace was taken, and what it lacks.
namespace slicescope::html {

/// Plain text: its GPUs, its source and its date, as far as they are known.
std::string describeOrigin(const Trace& trace);

/// The first problems, for the top of a page; nothing if there are none.
std::string warningsOf(const Report& report);

/// Problems, capabilities, facts, and why tables are empty.
std::string originOf(const Trace& trace, const Report& report);

}  // namespace slicescope::html
