#pragma once

#include <sqlite3.h>

#include <cstdint>
#include <map>
#include <set>
#include <string>

namespace slicescope::sqlite {

class Database;

/// The columns of a table, but for generated ones. Empty for a view.
std::set<std::string> storedColumns(const Database& database, const std::string& table);

/// Confines a connection to the values that its file stores, and to work in proportion to the file's size.
/// The file may be anyone's: its schema is code, and its pages can be linked into endless tables.
class ReadGuard {
public:
    using Tables = std::map<std::string, std::set<std::string>, std::less<>>;

    /// Before anything is read.
    void restrain(sqlite3* connection);
    /// Once the snapshot is taken. From here on, statements can name only the columns of tables().
    void admitStoredColumns(const Database& database, std::uintmax_t fileBytes);

    /// The ordinary tables, with their stored columns.
    const Tables& tables() const { return tables_; }
    /// Counts steps of SQLite's machine, or bytes of text. False once there were too many.
    bool spend(std::int64_t work) { return (allowance_ -= work) >= 0; }

private:
    static int authorise(void* guard, int action, const char* table, const char* column, const char* schema,
                         const char* view);

    Tables tables_;
    /// Enough for the schema.
    std::int64_t allowance_ = 1'000'000;
};

}  // namespace slicescope::sqlite
