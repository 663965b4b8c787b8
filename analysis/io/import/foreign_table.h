#pragma once

#include <initializer_list>
#include <string>

#include "collector/base/progress.h"
#include "collector/events/catalog.h"
#include "collector/sqlite/integer_scan.h"

namespace slicescope {

/// The SQL for the columns of one of another tool's tables, which come and go between versions. A missing
/// one is NULL. Write `new|old` for a column that was renamed.
std::string selectionOf(const sqlite::Database& database, const std::string& table,
                        std::initializer_list<std::string_view> wanted);

/// Visits the rows of such a table, and of its later layouts. A missing table has no rows.
template <class Visit>
void forEachRow(const sqlite::Database& database, const std::string& table,
                std::initializer_list<std::string_view> wanted, Visit visit) {
    for (const std::string& version : database.versionsOf(table)) {
        sqlite::Statement row(database, "SELECT " + selectionOf(database, version, wanted) + " FROM " +
                                            sqlite::quotedName(version));
        while (row.step()) {
            checkCancelled();
            visit(row);
        }
    }
}

/// The same, but quicker, for a table that can have millions of rows and whose wanted columns are integers.
template <class Visit>
void forEachIntegerRow(const sqlite::Database& database, const char* stage, const std::string& table,
                       std::initializer_list<std::string_view> wanted, Visit visit) {
    for (const std::string& version : database.versionsOf(table)) {
        sqlite::forEachIntegerRow(
            database, {sqlite::quotedName(version), selectionOf(database, version, wanted), stage}, visit);
    }
}

/// Notes the tables that have rows, and whose names begin with none of these.
void noteUnreadTables(const sqlite::Database& database, std::initializer_list<std::string_view> readPrefixes,
                      Catalog& catalog);

/// For an enumeration that the file numbers its own way: the file's 1 is the first of those listed.
template <class Value>
Value listedAt(const sqlite::Statement& row, int column, std::initializer_list<Value> values) {
    const auto index = row.as<std::uint64_t>(column) - 1;
    return index < values.size() ? values.begin()[index] : Value{};
}

/// Makes the value for a key at its first mention.
template <class Map, class Make>
typename Map::mapped_type remembered(Map& known, const typename Map::key_type& key, Make make) {
    const auto found = known.find(key);
    return found != known.end() ? found->second : known.emplace(key, make()).first->second;
}

inline constexpr const char* kUnfinishedRanges =
    "NVTX ranges that were still open when the recording ended were left out.";

/// Nsight Systems and nvprof are both asked for the grid, the block, the registers and the two sizes of
/// shared memory in columns 9 to 17.
template <class Row>
Launch launchIn(const Row& row, StringId name, StringId symbol, std::int64_t graphNode) {
    const auto at = [&](int column) { return row.template as<int>(column); };
    return {name,   symbol,   {at(9), at(10), at(11)}, {at(12), at(13), at(14)}, at(15), at(16),
            at(17), graphNode};
}

}  // namespace slicescope
