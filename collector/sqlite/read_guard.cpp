#include "collector/sqlite/read_guard.h"

#include "collector/events/limits.h"
#include "collector/sqlite/sqlite.h"

namespace slicescope::sqlite {
namespace {

/// These three are far above any real schema or query, and bound what a hostile one can cost.
constexpr int kLongestDefinition = 32 * 1024;
constexpr int kDeepestExpression = 100;
constexpr int kLongestProgram = 2000;
constexpr int kStepsBetweenChecks = 10'000;
/// One pass over a real file takes less than 1.
constexpr std::int64_t kWorkPerByte = 8;

}  // namespace

std::set<std::string> storedColumns(const Database& database, const std::string& table) {
    std::set<std::string> names;
    // This fails for a view that claims to be a table, whose columns can take for ever to work out.
    if (sqlite3_table_column_metadata(database.handle(), "main", table.c_str(), nullptr, nullptr, nullptr,
                                      nullptr, nullptr, nullptr) == SQLITE_OK) {
        Statement column(database, "PRAGMA table_info(" + quotedName(table) + ")");
        while (column.step()) {
            names.emplace(column.text(1));
        }
    }
    return names;
}

void ReadGuard::restrain(sqlite3* connection) {
    sqlite3_db_config(connection, SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, nullptr);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);
    sqlite3_drop_modules(connection, nullptr);
    sqlite3_limit(connection, SQLITE_LIMIT_LENGTH, kLongestDefinition);
    sqlite3_limit(connection, SQLITE_LIMIT_EXPR_DEPTH, kDeepestExpression);
    sqlite3_limit(connection, SQLITE_LIMIT_VDBE_OP, kLongestProgram);
    sqlite3_progress_handler(
        connection, kStepsBetweenChecks,
        [](void* guard) { return static_cast<ReadGuard*>(guard)->spend(kStepsBetweenChecks) ? 0 : 1; }, this);
}

void ReadGuard::admitStoredColumns(const Database& database, std::uintmax_t fileBytes) {
    sqlite3* connection = database.handle();
    Statement table(database, "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0");
    while (table.step()) {
        const std::string name(table.text(0));
        if (auto columns = storedColumns(database, name); !columns.empty()) {
            tables_[name] = std::move(columns);
        }
    }
    sqlite3_set_authorizer(connection, authorise, this);
    sqlite3_limit(connection, SQLITE_LIMIT_LENGTH, limits::kTextBytes.most);
    allowance_ += kWorkPerByte * static_cast<std::int64_t>(fileBytes);
}

int ReadGuard::authorise(void* guard, int action, const char* table, const char* column,
                         const char* /*schema*/, const char* /*view*/) {
    if (action != SQLITE_READ) {
        return SQLITE_OK;
    }
    const Tables& tables = static_cast<const ReadGuard*>(guard)->tables_;
    const auto found = tables.find(table);
    // SQLite gives no column where rows are only counted.
    const std::string name = column;
    const bool isStored =
        found != tables.end() && (name.empty() || name == "ROWID" || found->second.contains(name));
    return isStored ? SQLITE_OK : SQLITE_DENY;
}

}  // namespace slicescope::sqlite
