#pragma once

#include "analysis/model/trace.h"
#include "analysis/table/table.h"
#include "collector/sqlite/user_query.h"

namespace slicescope {

/// A query's rows as a table, in the units that the names of its columns tell.
Table tabulateRows(sqlite::UserQuery& query, const Trace& trace, std::size_t mostRows);

}  // namespace slicescope
