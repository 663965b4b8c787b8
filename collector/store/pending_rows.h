#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "collector/events/events.h"
#include "collector/sqlite/sqlite.h"

namespace slicescope {

/// The rows of the event tables that are not committed yet. They are kept until then, so that a
/// transaction that finds the disk full can be tried again in parts.
class PendingRows {
public:
    static constexpr std::int64_t kNull = std::numeric_limits<std::int64_t>::min();

    /// The table is the kind's place in EventKinds.
    void add(std::size_t table, std::span<const std::int64_t> row) {
        tables_[table].insert(tables_[table].end(), row.begin(), row.end());
        bytes_ += row.size_bytes();
    }
    void clear();

    std::size_t bytes() const { return bytes_; }
    std::span<const std::int64_t> valuesOf(std::size_t table) const { return tables_[table]; }

private:
    std::array<std::vector<std::int64_t>, EventKinds::kCount> tables_;
    std::size_t bytes_ = 0;
};

/// One of several equal parts of each table's rows.
struct Portion {
    std::size_t index = 0;
    std::size_t of = 1;
};

/// Lets SQLite select the rows from a virtual table, which costs less than binding each value.
class RowInserter {
public:
    struct Source {
        std::span<const std::int64_t> values;
        std::size_t columns = 0;
    };

    explicit RowInserter(const sqlite::Database& database);
    RowInserter(const RowInserter&) = delete;
    RowInserter& operator=(const RowInserter&) = delete;
    ~RowInserter() = default;

    void insert(const PendingRows& rows, Portion portion);

private:
    struct Table {
        std::size_t columns;
        sqlite::Statement insertAll;
    };

    Source source_;
    std::vector<Table> tables_;
};

}  // namespace slicescope
