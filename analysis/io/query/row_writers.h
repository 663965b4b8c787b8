#pragma once

#include "analysis/io/query/query.h"
#include "collector/sqlite/user_query.h"

namespace slicescope {

/// Runs the query to its end.
void writeRows(sqlite::UserQuery& query, RowFormat format, const WriteBytes& write);

}  // namespace slicescope
