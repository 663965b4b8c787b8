#pragma once

#include "analysis/features/sharing/sharing_types.h"
#include "analysis/io/export/cut.h"
#include "analysis/io/export/saving.h"

namespace slicescope {

/// Chrome's JSON trace format, which Perfetto opens. The sharing is that of the whole trace.
void writePerfetto(const Cut& cut, const Sharing& sharing, const WriteBytes& write);

}  // namespace slicescope
