#include "collector/sqlite/array_table.h"

#include <cmath>

#include "collector/sqlite/row_index.h"

namespace slicescope::sqlite {
namespace {

using Use = ArrayTable::Column::Use;
using Type = ArrayTable::Column::Type;
using Limits = std::numeric_limits<std::int64_t>;

/// A plan's number is the column whose index it uses. Its text has one of these for each argument.
enum Bound : char { Equal = '=', LeastStart = 's', LeastEnd = 'e', Most = 'm' };
constexpr int kWholeScan = -1;

/// A text goes by its hash. SQLite checks each row that an index yields, so an index may yield too many.
std::int64_t keyOf(std::string_view text) {
    return static_cast<std::int64_t>(std::hash<std::string_view>()(text));
}

class VirtualTable : public sqlite3_vtab {
public:
    explicit VirtualTable(const ArrayTable& described)
        : sqlite3_vtab(), table(described), indexes_(described.columns.size()) {}

    int columnOf(Use use) const {
        const auto found = std::ranges::find(table.columns, use, &ArrayTable::Column::use);
        return found == table.columns.end() ? -1 : static_cast<int>(found - table.columns.begin());
    }

    const std::vector<const void*>& rows() {
        if (!rows_) {
            rows_.emplace().reserve(table.size);
            table.list(*rows_);
        }
        return *rows_;
    }

    RowIndex& indexOn(int column) {
        if (!indexes_[column]) {
            std::vector<RowIndex::Entry> entries;
            entries.reserve(rows().size());
            for (const void* row : rows()) {
                const Value value = table.columns[column].read(row);
                if (const auto* number = std::get_if<std::int64_t>(&value)) {
                    entries.push_back({*number, row});
                } else if (const auto* text = std::get_if<std::string_view>(&value)) {
                    entries.push_back({keyOf(*text), row});
                }
            }
            indexes_[column].emplace(std::move(entries));
        }
        return *indexes_[column];
    }

    const ArrayTable& table;

private:
    std::optional<std::vector<const void*>> rows_;
    std::vector<std::optional<RowIndex>> indexes_;
};

struct Plan {
    int column = kWholeScan;
    /// Each with the index of its constraint.
    std::vector<std::pair<Bound, int>> bounds;
    double rows = 0;
};

Plan planByTime(const VirtualTable& table, const sqlite3_index_info& asked, double rows) {
    Plan plan{table.columnOf(Use::Start)};
    bool hasLeast = false;
    bool hasMost = false;
    for (int index = 0; index < asked.nConstraint; ++index) {
        const auto& constraint = asked.aConstraint[index];
        const Use use = constraint.usable != 0 && constraint.iColumn >= 0
                            ? table.table.columns[constraint.iColumn].use
                            : Use::Plain;
        if (use != Use::Start && use != Use::End) {
            continue;
        }
        if (constraint.op == SQLITE_INDEX_CONSTRAINT_GT || constraint.op == SQLITE_INDEX_CONSTRAINT_GE) {
            plan.bounds.emplace_back(use == Use::Start ? LeastStart : LeastEnd, index);
            hasLeast = true;
        } else if (constraint.op == SQLITE_INDEX_CONSTRAINT_LT ||
                   constraint.op == SQLITE_INDEX_CONSTRAINT_LE) {
            // What has ended by a time has started by then too.
            plan.bounds.emplace_back(Most, index);
            hasMost = true;
        }
    }
    plan.rows = hasLeast && hasMost ? std::min(rows / 4, 20.0) : hasLeast || hasMost ? rows / 2 : rows;
    return plan;
}

int choosePlan(sqlite3_vtab* base, sqlite3_index_info* asked) {
    const auto& table = *static_cast<VirtualTable*>(base);
    const double rows = static_cast<double>(table.table.size) + 10;
    Plan best{.rows = rows};
    const auto consider = [&](const Plan& plan) {
        if (plan.rows < best.rows) {
            best = plan;
        }
    };
    consider(planByTime(table, *asked, rows));
    for (int index = 0; index < asked->nConstraint; ++index) {
        const auto& constraint = asked->aConstraint[index];
        if (constraint.usable == 0 || constraint.iColumn < 0 || constraint.op != SQLITE_INDEX_CONSTRAINT_EQ ||
            sqlite3_stricmp(sqlite3_vtab_collation(asked, index), "BINARY") != 0) {
            continue;
        }
        if (const ArrayTable::Column& column = table.table.columns[constraint.iColumn];
            column.type != Type::Number) {
            // Most traces have one process, one busy thread and few streams.
            consider({constraint.iColumn,
                      {{Equal, index}},
                      column.use != Use::Plain    ? 2
                      : column.type == Type::Text ? 20 + rows / 20
                                                  : rows * 0.9});
        }
    }
    std::string bounds;
    for (const auto& [bound, index] : best.bounds) {
        bounds += static_cast<char>(bound);
        asked->aConstraintUsage[index].argvIndex = static_cast<int>(bounds.size());
    }
    asked->idxNum = best.column;
    asked->idxStr = sqlite3_mprintf("%s", bounds.c_str());
    asked->needToFreeIdxStr = 1;
    asked->estimatedRows = std::llround(best.rows);
    asked->estimatedCost = best.rows;
    return asked->idxStr != nullptr ? SQLITE_OK : SQLITE_NOMEM;
}

/// The keys that may compare equal to a value. A value of another type than the column's narrows nothing.
std::pair<std::int64_t, std::int64_t> keysNear(sqlite3_value* value, Type type) {
    constexpr double kFarthest = 9e18;
    const int given = sqlite3_value_type(value);
    if (given == SQLITE_NULL) {
        return {Limits::max(), Limits::min()};
    }
    if (type == Type::Text && given == SQLITE_TEXT) {
        const auto* const text = reinterpret_cast<const char*>(sqlite3_value_text(value));
        const std::int64_t key = keyOf({text, static_cast<std::size_t>(sqlite3_value_bytes(value))});
        return {key, key};
    }
    if (type == Type::Integer && given == SQLITE_INTEGER) {
        return {sqlite3_value_int64(value), sqlite3_value_int64(value)};
    }
    if (type == Type::Integer && given == SQLITE_FLOAT && std::abs(sqlite3_value_double(value)) < kFarthest) {
        return {std::llround(std::floor(sqlite3_value_double(value))),
                std::llround(std::ceil(sqlite3_value_double(value)))};
    }
    return {Limits::min(), Limits::max()};
}

class Cursor : public sqlite3_vtab_cursor {
public:
    explicit Cursor(VirtualTable& table) : sqlite3_vtab_cursor(), table_(table) {}

    void begin(int column, std::string_view bounds, sqlite3_value** values) {
        leastEnd_.reset();
        if (column == kWholeScan) {
            rows_ = &table_.rows();
            index_ = nullptr;
            stop_ = rows_->size();
            return moveTo(0);
        }
        std::int64_t low = Limits::min();
        std::int64_t high = Limits::max();
        for (const char bound : bounds) {
            const auto [least, most] = keysNear(*values++, table_.table.columns[column].type);
            low = bound == Equal || bound == LeastStart ? std::max(low, least) : low;
            high = bound == Equal || bound == Most ? std::min(high, most) : high;
            leastEnd_ =
                bound == LeastEnd ? std::max<std::optional<std::int64_t>>(leastEnd_, least) : leastEnd_;
        }
        index_ = &table_.indexOn(column);
        if (leastEnd_ && !index_->hasEnds()) {
            const ArrayTable::Column& end = table_.table.columns[table_.columnOf(Use::End)];
            index_->addEnds([&](const void* row) { return std::get<std::int64_t>(end.read(row)); });
        }
        std::tie(first_, stop_) = index_->find(low, high, first_);
        moveTo(first_);
    }

    void next() { moveTo(position_ + 1); }
    /// Null at the end.
    const void* row() const { return row_; }

    void give(int column, sqlite3_context* result) const {
        const Value value = table_.table.columns[column].read(row_);
        if (const auto* number = std::get_if<std::int64_t>(&value)) {
            sqlite3_result_int64(result, *number);
        } else if (const auto* text = std::get_if<std::string_view>(&value)) {
            sqlite3_result_text64(result, text->data(), text->size(), SQLITE_STATIC, SQLITE_UTF8);
        } else if (const auto* real = std::get_if<double>(&value)) {
            sqlite3_result_double(result, *real);
        }
    }

private:
    void moveTo(std::size_t position) {
        position_ = leastEnd_ ? index_->skipEndingBefore(position, stop_, *leastEnd_) : position;
        row_ = position_ >= stop_  ? nullptr
               : index_ != nullptr ? index_->rowAt(position_)
                                   : (*rows_)[position_];
    }

    VirtualTable& table_;
    const std::vector<const void*>* rows_ = nullptr;
    RowIndex* index_ = nullptr;
    std::optional<std::int64_t> leastEnd_;
    std::size_t first_ = 0;
    std::size_t position_ = 0;
    std::size_t stop_ = 0;
    const void* row_ = nullptr;
};

/// No exception may cross SQLite.
template <class Action>
int guarded(Action action) {
    try {
        return action();
    } catch (const std::bad_alloc&) {
        return SQLITE_NOMEM;
    }
}

int connect(sqlite3* connection, void* described, int /*count*/, const char* const* /*arguments*/,
            sqlite3_vtab** made, char** /*error*/) {
    return guarded([&] {
        constexpr std::array kTypes{" INTEGER", " REAL", " TEXT"};
        const auto& table = *static_cast<const ArrayTable*>(described);
        std::string columns;
        for (const ArrayTable::Column& column : table.columns) {
            columns += (columns.empty() ? "" : ",") + quotedName(column.name) +
                       kTypes.at(static_cast<std::size_t>(column.type));
        }
        const int result = sqlite3_declare_vtab(connection, ("CREATE TABLE x (" + columns + ")").c_str());
        *made = result == SQLITE_OK ? new VirtualTable(table) : nullptr;
        return result;
    });
}

int disconnect(sqlite3_vtab* table) {
    delete static_cast<VirtualTable*>(table);
    return SQLITE_OK;
}

Cursor& cursorOf(sqlite3_vtab_cursor* cursor) { return *static_cast<Cursor*>(cursor); }

constexpr sqlite3_module kModule{
    .iVersion = 1,
    .xCreate = connect,
    .xConnect = connect,
    .xBestIndex = [](sqlite3_vtab* table,
                     sqlite3_index_info* asked) { return guarded([&] { return choosePlan(table, asked); }); },
    .xDisconnect = disconnect,
    .xDestroy = disconnect,
    .xOpen =
        [](sqlite3_vtab* table, sqlite3_vtab_cursor** made) {
            return guarded([&] {
                *made = new Cursor(*static_cast<VirtualTable*>(table));
                return SQLITE_OK;
            });
        },
    .xClose =
        [](sqlite3_vtab_cursor* cursor) {
            delete &cursorOf(cursor);
            return SQLITE_OK;
        },
    .xFilter =
        [](sqlite3_vtab_cursor* cursor, int column, const char* bounds, int /*count*/,
           sqlite3_value** values) {
            return guarded([&] {
                cursorOf(cursor).begin(column, bounds, values);
                return SQLITE_OK;
            });
        },
    .xNext =
        [](sqlite3_vtab_cursor* cursor) {
            cursorOf(cursor).next();
            return SQLITE_OK;
        },
    .xEof = [](sqlite3_vtab_cursor* cursor) { return cursorOf(cursor).row() == nullptr ? 1 : 0; },
    .xColumn =
        [](sqlite3_vtab_cursor* cursor, sqlite3_context* result, int column) {
            cursorOf(cursor).give(column, result);
            return SQLITE_OK;
        },
    .xRowid =
        [](sqlite3_vtab_cursor* cursor, sqlite3_int64* id) {
            *id = reinterpret_cast<std::intptr_t>(cursorOf(cursor).row());
            return SQLITE_OK;
        }};

}  // namespace

void addArrayTable(const Database& database, ArrayTable table) {
    const std::string name = quotedName(table.name);
    const std::string module = "array_of_" + table.name;
    database.tryToExecute("DROP VIEW " + name);
    if (sqlite3_create_module_v2(database.handle(), module.c_str(), &kModule,
                                 new ArrayTable(std::move(table)),
                                 [](void* owned) { delete static_cast<ArrayTable*>(owned); }) != SQLITE_OK) {
        database.fail();
    }
    database.execute("DROP TABLE IF EXISTS " + name + "; CREATE VIRTUAL TABLE " + name + " USING " +
                     quotedName(module));
}

}  // namespace slicescope::sqlite
