#pragma once

#include <string>

#include "analysis/table/report.h"

namespace slicescope {

/// Two lines for each process, between a heading and the key to the bars: at most 15 in all. Empty if there
/// is no process.
std::string summaryTextOf(const Report& report);

}  // namespace slicescope
