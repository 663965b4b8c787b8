#pragma once

#include "analysis/report/export/cut.h"
#include "analysis/report/export/saving.h"
#include "analysis/sharing/sharing_types.h"

namespace slicescope {

/// Chrome's JSON trace format, which Perfetto opens. The sharing is that of the whole trace.
void writePerfetto(const Cut& cut, const Sharing& sharing, const WriteBytes& write);

}  // namespace slicescope
