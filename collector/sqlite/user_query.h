#pragma once

#include "collector/sqlite/array_table.h"

namespace slicescope::sqlite {

/// Whether the SQL has that name as a word, in either case.
bool mentions(std::string_view sql, std::string_view name);

/// One statement that a user wrote. It can only read, and only this database, which it leaves read-only.
class UserQuery {
public:
    /// Throws an Error with SQLite's message, and with the nearest name for one that does not exist.
    UserQuery(const Database& database, const std::string& sql);

    std::vector<std::string> columnNames() const;
    /// True while there is a row. Throws Error, or Cancelled.
    bool step();
    /// A text or a blob is valid until the next step.
    Value value(int column) const;

private:
    [[noreturn]] void fail() const;

    const Database& database_;
    std::string sql_;
    std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_{nullptr, sqlite3_finalize};
};

}  // namespace slicescope::sqlite
