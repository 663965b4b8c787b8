#pragma once

#include "collector/events/catalog.h"

namespace slicescope {

/// Notes where and when the trace is taken, which is what lets it be aligned with others.
void addHostFacts(Catalog& catalog);

}  // namespace slicescope
