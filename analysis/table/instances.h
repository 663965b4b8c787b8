#pragma once

#include <functional>

#include "analysis/table/feature.h"

namespace slicescope {

/// Events of one name and process, in order of time.
struct Occurrences {
    ProcessId process = kNone;
    std::string title;
    /// Such as `launches`.
    std::string plural;
    std::vector<Span> spans;
    /// Further columns, and their cells for an index into `spans`.
    std::vector<Column> columns;
    std::function<std::vector<Cell>(std::size_t)> cellsOf;
};

/// Lists them, the slowest first, with a histogram of their lengths.
Instances instancesOf(const Occurrences& found);

}  // namespace slicescope
