#pragma once

#include "analysis/render/charts/charts.h"

namespace slicescope {

/// For each process with unified memory, where and when it faulted, migrated or changed sides. Of many
/// events at one spot of the chart, the first stands for all.
std::vector<Chart> addressCharts(const Analysis& analysis, Span range);

}  // namespace slicescope
