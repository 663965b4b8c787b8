#pragma once

#include <functional>
#include <variant>

#include "collector/sqlite/sqlite.h"

namespace slicescope::sqlite {

/// `std::monostate` is NULL.
using Value = std::variant<std::monostate, std::int64_t, double, std::string_view>;

/// A read-only table over objects in memory. It builds an index when a query first has use for one: on any
/// column for `=`, and on the times for ranges and overlaps.
struct ArrayTable {
    struct Column {
        enum class Type { Integer, Number, Text };
        /// What an index on it is good for.
        enum class Use { Plain, NearlyUnique, Start, End };

        std::string name;
        Type type = Type::Integer;
        /// A text must outlive the database.
        std::function<Value(const void* row)> read;
        Use use = Use::Plain;
    };

    std::string name;
    /// No row ends before it starts, and neither time is NULL.
    std::vector<Column> columns;
    /// At most this many.
    std::size_t size = 0;
    std::function<void(std::vector<const void*>& rows)> list;
};

/// In place of any table or view of that name. Throws Error.
void addArrayTable(const Database& database, ArrayTable table);

}  // namespace slicescope::sqlite
