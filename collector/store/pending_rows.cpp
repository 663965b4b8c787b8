#include "collector/store/pending_rows.h"

namespace slicescope {
namespace {

/// `c0, c1` and so on.
std::string numberedColumns(std::size_t count) {
    std::string columns = "c0";
    for (std::size_t column = 1; column < count; ++column) {
        columns += ", c" + std::to_string(column);
    }
    return columns;
}

struct SourceTable : sqlite3_vtab {
    const RowInserter::Source* source;
};

struct Cursor : sqlite3_vtab_cursor {
    const std::int64_t* row;
    const std::int64_t* end;
    std::size_t columns;
};

Cursor& cursorOf(sqlite3_vtab_cursor* base) { return *static_cast<Cursor*>(base); }

/// With no xCreate, the table exists in the connection alone and leaves no mark on the file.
constexpr sqlite3_module kSourceModule{
    .xConnect =
        [](sqlite3* database, void* source, int, const char* const*, sqlite3_vtab** table, char**) {
            *table = new SourceTable{{}, static_cast<const RowInserter::Source*>(source)};
            std::size_t widest = 0;
            EventKinds::forEach([&]<class Event>() { widest = std::max(widest, kFieldCount<Event>); });
            return sqlite3_declare_vtab(database,
                                        ("CREATE TABLE x (" + numberedColumns(widest) + ")").c_str());
        },
    .xBestIndex = [](sqlite3_vtab*, sqlite3_index_info*) { return SQLITE_OK; },
    .xDisconnect =
        [](sqlite3_vtab* table) {
            delete static_cast<SourceTable*>(table);
            return SQLITE_OK;
        },
    .xOpen =
        [](sqlite3_vtab*, sqlite3_vtab_cursor** cursor) {
            *cursor = new Cursor{};
            return SQLITE_OK;
        },
    .xClose =
        [](sqlite3_vtab_cursor* cursor) {
            delete &cursorOf(cursor);
            return SQLITE_OK;
        },
    .xFilter =
        [](sqlite3_vtab_cursor* base, int, const char*, int, sqlite3_value**) {
            const RowInserter::Source& source = *static_cast<SourceTable*>(base->pVtab)->source;
            Cursor& cursor = cursorOf(base);
            cursor.row = source.values.data();
            cursor.end = cursor.row + source.values.size();
            cursor.columns = source.columns;
            return SQLITE_OK;
        },
    .xNext =
        [](sqlite3_vtab_cursor* base) {
            cursorOf(base).row += cursorOf(base).columns;
            return SQLITE_OK;
        },
    .xEof = [](sqlite3_vtab_cursor* base) { return cursorOf(base).row == cursorOf(base).end ? 1 : 0; },
    .xColumn =
        [](sqlite3_vtab_cursor* base, sqlite3_context* result, int column) {
            const std::int64_t value = cursorOf(base).row[column];
            value == PendingRows::kNull ? sqlite3_result_null(result) : sqlite3_result_int64(result, value);
            return SQLITE_OK;
        }};

}  // namespace

void PendingRows::clear() {
    for (std::vector<std::int64_t>& values : tables_) {
        values.clear();
    }
    bytes_ = 0;
}

RowInserter::RowInserter(const sqlite::Database& database) {
    if (sqlite3_create_module(database.handle(), "pending_rows", &kSourceModule, &source_) != SQLITE_OK) {
        database.fail();
    }
    EventKinds::forEach([&]<class Event>() {
        const std::string sql = std::string("INSERT INTO ") + Descriptor<Event>::traits.table + " SELECT " +
                                numberedColumns(kFieldCount<Event>) + " FROM pending_rows";
        tables_.push_back({kFieldCount<Event>, sqlite::Statement(database, sql)});
    });
}

void RowInserter::insert(const PendingRows& rows, Portion portion) {
    for (std::size_t index = 0; index < tables_.size(); ++index) {
        auto& [columns, insertAll] = tables_[index];
        const std::span<const std::int64_t> values = rows.valuesOf(index);
        const std::size_t count = values.size() / columns;
        const std::size_t first = count * portion.index / portion.of;
        const std::size_t end = count * (portion.index + 1) / portion.of;
        if (first < end) {
            source_ = {values.subspan(first * columns, (end - first) * columns), columns};
            insertAll.run();
        }
    }
}

}  // namespace slicescope
