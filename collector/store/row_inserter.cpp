#include "collector/store/row_inserter.h"

namespace slicescope {
namespace {

// With the widest table, this stays under the 999 parameters that old SQLite allows.
constexpr std::size_t kBatchRows = 96;

std::string insertSql(const std::string& table, std::size_t columns, std::size_t rows) {
    std::string row = "(?";
    for (std::size_t column = 1; column < columns; ++column) {
        row += ",?";
    }
    row += ')';
    std::string sql = "INSERT INTO " + table + " VALUES " + row;
    for (std::size_t more = 1; more < rows; ++more) {
        sql += ',' + row;
    }
    return sql;
}

}  // namespace

RowInserter::RowInserter(const sqlite::Database& database, const std::string& table)
    : columns_(database.columns(table).size()),
      single_(database, insertSql(table, columns_, 1)),
      batch_(database, insertSql(table, columns_, kBatchRows)) {}

void RowInserter::add(std::initializer_list<std::int64_t> row) {
    pending_.insert(pending_.end(), row);
    if (pending_.size() == columns_ * kBatchRows) {
        insert(batch_, 0, pending_.size());
        pending_.clear();
    }
}

void RowInserter::flush() {
    for (std::size_t first = 0; first < pending_.size(); first += columns_) {
        insert(single_, first, columns_);
    }
    pending_.clear();
}

void RowInserter::insert(sqlite::Statement& statement, std::size_t first, std::size_t count) {
    for (std::size_t index = 0; index < count; ++index) {
        const std::int64_t value = pending_[first + index];
        const int parameter = static_cast<int>(index);
        value == kNull ? statement.bind(parameter, std::nullopt) : statement.bind(parameter, value);
    }
    statement.run();
}

}  // namespace slicescope
