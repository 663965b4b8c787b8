#pragma once

#include "analysis/table/report.h"

// Text for a terminal of 80 columns.
namespace slicescope {

/// The answer first, then what the trace lacks, then the first rows of each table.
std::string textOf(const Report& report);
/// One of its tables with all its rows, and then what the trace lacks.
std::string textOf(const Report& report, const Table& table);

/// Takes a ComparisonReport's `report`.
std::string textOfComparison(const Report& comparison);

/// All rows of one table. Times count from `origin`.
std::string textOf(const Table& table, Nanos origin);

/// Breaks a paragraph into lines. The first starts with `lead`, and the others are indented as far.
std::string wrapped(std::string_view paragraph, std::string_view lead = "");

}  // namespace slicescope
