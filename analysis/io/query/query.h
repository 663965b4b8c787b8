#pragma once

#include <set>

#include "analysis/io/export/saving.h"
#include "analysis/table/analysis.h"
#include "analysis/table/table.h"

// SQL on a trace in memory. It has the tables and views of a trace file, and each table of the report as
// `report_NAME`.
namespace slicescope {

enum class RowFormat { Text, Json, Csv };

/// Throws the Error that answerQuery() would for a mistake in the SQL, with no trace to load first.
void checkQuery(const std::string& sql);

/// Writes the rows as they come. Throws Error, or Cancelled.
void answerQuery(const Analysis& analysis, const std::string& sql, RowFormat format, const WriteBytes& write);

/// Its first rows. Those with a time lead to it, and those with a `process` or a `pid` have that process.
/// Throws as answerQuery() does.
Table tableOfQuery(const Analysis& analysis, const std::string& sql, std::size_t mostRows);

/// The views and tables that are meant for queries, and their columns.
std::set<std::string> namesForQueries();

}  // namespace slicescope
