#pragma once

#include <functional>
#include <optional>
#include <span>

#include "collector/sqlite/sqlite.h"

// Reads the tables that hold millions of events. SQLite's decoding of rows is most of the time that loading
// takes, so a large table is decoded in parts, by several connections at once.
namespace slicescope::sqlite {

/// Reads like a Statement's row.
class IntegerRow {
public:
    /// The first value has a bit for each column that is NULL.
    explicit IntegerRow(const std::int64_t* values) : values_(values) {}

    bool isNull(int column) const { return (values_[0] >> column & 1) != 0; }
    /// 0 for NULL.
    std::int64_t integer(int column) const { return values_[column + 1]; }
    template <class Narrow>
    Narrow as(int column) const {
        return static_cast<Narrow>(integer(column));
    }
    template <class Narrow>
    Narrow as(int column, Narrow ifNull) const {
        return isNull(column) ? ifNull : as<Narrow>(column);
    }

private:
    const std::int64_t* values_;
};

struct IntegerScan {
    /// As SQL takes them. Fewer than 63 columns.
    std::string table;
    std::string columns;
    /// For the progress that is shown: a literal.
    const char* stage = "Reading";
    /// If set, only the rows from the first of these ids to the second.
    std::optional<std::pair<std::int64_t, std::int64_t>> rows;
};

/// Visits runs of rows, each `width` values long, in the table's order and on this thread. Throws Error
/// and Cancelled.
void scanIntegers(const Database& database, const IntegerScan& scan,
                  const std::function<void(std::span<const std::int64_t> values, std::size_t width)>& visit);

template <class Visit>
void forEachIntegerRow(const Database& database, const IntegerScan& scan, Visit visit) {
    scanIntegers(database, scan, [&](std::span<const std::int64_t> values, std::size_t width) {
        for (std::size_t at = 0; at < values.size(); at += width) {
            visit(IntegerRow(&values[at]));
        }
    });
}

}  // namespace slicescope::sqlite
