#pragma once

#include "analysis/features/registry.h"

// Pages that need no other file and no network. Each is under 2 MB, and says what it leaves out to stay so.
// `name` is what the user calls the trace, such as its file.
namespace slicescope {

/// Takes the report that was built for this range. Where its tables were narrowed to some processes, the
/// findings, frames and memory charts follow them.
std::string htmlOf(const Analysis& analysis, Span range, const Report& report, std::string_view name);

/// One table, with as many of its rows as fit, and what the trace lacks.
std::string htmlOf(const Analysis& analysis, Span range, const Report& report, const Table& table,
                   std::string_view name);

/// Takes a ComparisonReport's `report`.
std::string htmlOfComparison(const Report& comparison);

}  // namespace slicescope
