#pragma once

#include "analysis/table/table.h"

namespace slicescope {

/// A cell as people read it: formatCell(), except that a counter's milliwatts, which JSON and CSV keep,
/// become watts.
std::string shownCell(const Table& table, const Row& row, std::size_t column, Nanos origin);

}  // namespace slicescope
