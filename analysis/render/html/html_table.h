#pragma once

#include "analysis/table/table.h"
#include "analysis/timeline/timeline.h"

namespace slicescope::html {

struct TableStyle {
    /// Names and colours the rows' processes. Null for a table that is not of one trace.
    const Timeline* timeline = nullptr;
    /// Rows beyond this size are left out.
    std::size_t mostBytes = 28'000;
    /// The others unfold on a click.
    std::size_t rowsAtFirst = 10;
    /// Where to find the rows that were left out.
    std::string whereAll;
    /// Off where the section's heading says the same.
    bool hasTitle = true;
};

/// A sortable table with its title and note; nothing if it has no rows.
std::string tableOf(const Table& table, const TableStyle& style);

}  // namespace slicescope::html
