#pragma once

#include "analysis/io/export/cut.h"
#include "analysis/io/export/saving.h"

namespace slicescope {

/// Its name for `--table`. It is streamed, and so is no Table.
inline constexpr const char* kEventsTable = "events";

/// One row for each event that has a time.
void writeEventsCsv(const Cut& cut, const WriteBytes& write);

}  // namespace slicescope
