#pragma once

#include <sqlite3.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "collector/sqlite/read_guard.h"

namespace slicescope::sqlite {

class Database;
class WholePages;

/// Whether an errno means a full disk, a spent quota or a file at its size limit.
bool isLackOfSpace(int error);

/// The name of a table or column, as SQL takes it whatever it holds.
std::string quotedName(std::string_view name);

/// Columns and parameters both count from 0. Failures throw Error.
class Statement {
public:
    Statement(const Database& database, const std::string& sql);

    /// True while there is a row. In a file that is cut short, the rows end where the file does.
    bool step();
    /// Runs a statement that returns no rows, and readies it for the next bindings.
    void run();

    void bind(int index, std::int64_t value) { sqlite3_bind_int64(handle_.get(), index + 1, value); }
    void bind(int index, std::nullopt_t) { sqlite3_bind_null(handle_.get(), index + 1); }
    void bind(int index, std::string_view text);
    void bindReal(int index, double value) { sqlite3_bind_double(handle_.get(), index + 1, value); }
    template <class Value>
    void bind(int index, const std::optional<Value>& value) {
        value ? bind(index, *value) : bind(index, std::nullopt);
    }
    template <class... Values>
    void runWith(const Values&... values) {
        int index = 0;
        (bind(index++, values), ...);
        run();
    }

    int columnCount() const { return sqlite3_column_count(handle_.get()); }
    bool isNull(int column) const { return sqlite3_column_type(handle_.get(), column) == SQLITE_NULL; }
    /// 0 for NULL.
    std::int64_t integer(int column) const { return sqlite3_column_int64(handle_.get(), column); }
    template <class Narrow>
    Narrow as(int column) const {
        return static_cast<Narrow>(integer(column));
    }
    template <class Narrow>
    Narrow as(int column, Narrow ifNull) const {
        return isNull(column) ? ifNull : as<Narrow>(column);
    }
    /// Valid until the next step.
    std::string_view text(int column) const;

private:
    struct Finalize {
        void operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }
    };
    const Database* database_;
    std::unique_ptr<sqlite3_stmt, Finalize> handle_;
};

class Database {
public:
    /// For reading. It never changes the file, and gives only what that stores: see ReadGuard.
    explicit Database(std::filesystem::path path);
    /// For writing to what the VFS knows as `name`. Messages call it `path`.
    Database(std::filesystem::path path, const std::string& name, const char* vfs);
    Database(const Database&) = delete;
    Database& operator=(const Database&) = delete;
    ~Database();

    void execute(const std::string& sql) const;
    bool tryToExecute(const std::string& sql) const;
    /// The first column of the first row.
    std::int64_t integer(const std::string& sql) const;
    /// Empty if there is no ordinary table of that name.
    std::set<std::string> columns(const std::string& table) const;
    /// In a file that is read, those that exist of `table` and its later layouts, such as `table_V2`.
    std::vector<std::string> versionsOf(const std::string& table) const;
    /// In a file that is read, all ordinary tables.
    const ReadGuard::Tables& tables() const { return guard_.tables(); }
    bool hasTable(const std::string& table) const { return !versionsOf(table).empty(); }
    /// Whether its writing or copying never ended, so that rows may be missing from any table.
    bool isCut() const { return isCut_; }

    const std::filesystem::path& path() const { return path_; }
    sqlite3* handle() const { return handle_.get(); }
    /// Throws an Error that explains the last failure, or StorageFull with the bare cause.
    [[noreturn]] void fail() const;
    /// Throws an Error for content that cannot be right.
    [[noreturn]] void failDamaged(std::string_view cause) const;

private:
    friend class Statement;

    void open(const std::string& name, int flags, const char* vfs);
    void openToRead();
    bool takeSnapshot();

    struct Close {
        void operator()(sqlite3* database) const { sqlite3_close_v2(database); }
    };
    std::filesystem::path path_;
    bool isWritable_ = false;
    bool isCut_ = false;
    mutable ReadGuard guard_;
    std::unique_ptr<WholePages> wholePages_;
    std::unique_ptr<sqlite3, Close> handle_;
};

}  // namespace slicescope::sqlite
