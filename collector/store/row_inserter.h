#pragma once

#include <cstdint>
#include <initializer_list>
#include <limits>
#include <string>
#include <vector>

#include "collector/store/sqlite.h"

namespace slicescope {

/// Inserts rows of integers many to a statement, which is twice as fast as one by one.
class RowInserter {
public:
    static constexpr std::int64_t kNull = std::numeric_limits<std::int64_t>::min();

    RowInserter(const sqlite::Database& database, const std::string& table);

    /// Takes one value for each of the table's columns.
    void add(std::initializer_list<std::int64_t> row);
    void flush();

private:
    void insert(sqlite::Statement& statement, std::size_t first, std::size_t count);

    std::size_t columns_;
    sqlite::Statement single_;
    sqlite::Statement batch_;
    std::vector<std::int64_t> pending_;
};

}  // namespace slicescope
