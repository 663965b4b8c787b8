#include "collector/sqlite/integer_scan.h"

#include <deque>
#include <future>

#include "collector/base/progress.h"

namespace slicescope::sqlite {
namespace {

using Visit = std::function<void(std::span<const std::int64_t>, std::size_t)>;

constexpr std::int64_t kRowsInAPart = 16'384;

/// Decodes parts of a table on a connection of its own. The rows go to an SQL function, which costs a
/// third less than stepping to each and asking for its columns.
class PartReader {
public:
    PartReader(const std::filesystem::path& path, const IntegerScan& scan, std::size_t width)
        : database_(path), values_(kRowsInAPart * width) {
        sqlite3_create_function(database_.handle(), "take", -1, SQLITE_UTF8 | SQLITE_DIRECTONLY, this,
                                nullptr, take, [](sqlite3_context*) {});
        query_.emplace(database_, "SELECT take(" + scan.columns + ") FROM " + scan.table +
                                      " WHERE _rowid_ BETWEEN ? AND ?");
    }

    /// Valid until the next call.
    std::span<const std::int64_t> read(std::int64_t firstRow, std::int64_t lastRow) {
        used_ = 0;
        query_->bind(0, firstRow);
        query_->bind(1, std::min(lastRow, firstRow + kRowsInAPart - 1));
        query_->step();
        query_->run();
        return std::span(values_).first(used_);
    }

private:
    static void take(sqlite3_context* context, int count, sqlite3_value** columns) {
        PartReader& self = *static_cast<PartReader*>(sqlite3_user_data(context));
        if (self.used_ == self.values_.size()) {
            sqlite3_result_error(context, "a table's rows repeat", -1);
            return;
        }
        std::int64_t* const row = &self.values_[self.used_];
        self.used_ += count + 1;
        row[0] = 0;
        for (int column = 0; column < count; ++column) {
            row[column + 1] = sqlite3_value_int64(columns[column]);
            if (row[column + 1] == 0 && sqlite3_value_type(columns[column]) == SQLITE_NULL) {
                row[0] |= std::int64_t{1} << column;
            }
        }
    }

    Database database_;
    std::optional<Statement> query_;
    std::vector<std::int64_t> values_;
    std::size_t used_ = 0;
};

/// The first and last row ids, if the table is worth reading in parts, and other connections are sure to
/// see the same rows.
std::optional<std::pair<std::int64_t, std::int64_t>> rowsToShareOut(const Database& database,
                                                                    const IntegerScan& scan) {
    const std::string& table = scan.table;
    const bool isSettled =
        !database.isCut() &&
        sqlite3_uri_boolean(sqlite3_db_filename(database.handle(), "main"), "immutable", 0) != 0;
    if (!isSettled || !database.tryToExecute("SELECT _rowid_ FROM " + table + " LIMIT 0")) {
        return std::nullopt;
    }
    const std::int64_t first =
        scan.rows ? scan.rows->first : database.integer("SELECT min(_rowid_) FROM " + table);
    const std::int64_t last =
        scan.rows ? scan.rows->second : database.integer("SELECT max(_rowid_) FROM " + table);
    std::error_code ignored;
    const bool areDense = first >= 0 && static_cast<std::uintmax_t>(last) <
                                            std::filesystem::file_size(database.path(), ignored);
    return areDense && last - first > 2 * kRowsInAPart ? std::optional(std::pair(first, last)) : std::nullopt;
}

void readInParts(const Database& database, const IntegerScan& scan, std::size_t width,
                 std::pair<std::int64_t, std::int64_t> rows, const Visit& visit) {
    // Beyond this, the one thread that takes the rows cannot keep up.
    constexpr unsigned kMostDecoders = 4;
    const std::int64_t parts = (rows.second - rows.first) / kRowsInAPart + 1;
    // One more than decode at a time, since one's rows are being taken.
    const std::int64_t readerCount =
        std::min<std::int64_t>(parts, std::min(std::thread::hardware_concurrency(), kMostDecoders) + 1);
    std::deque<PartReader> readers;
    std::deque<std::future<std::span<const std::int64_t>>> pending;
    const auto start = [&](std::int64_t part) {
        if (part < parts) {
            pending.push_back(std::async(std::launch::async | std::launch::deferred, &PartReader::read,
                                         &readers[part % readerCount], rows.first + part * kRowsInAPart,
                                         rows.second));
        }
    };
    for (std::int64_t part = 0; part < readerCount; ++part) {
        readers.emplace_back(database.path(), scan, width);
        start(part);
    }
    for (std::int64_t part = 0; part < parts; ++part) {
        reportProgress(scan.stage, part, parts);
        visit(pending.front().get(), width);
        pending.pop_front();
        start(part + readerCount);
    }
}

void readInOne(Statement& row, const IntegerScan& scan, std::size_t width, const Visit& visit) {
    std::vector<std::int64_t> values;
    while (row.step()) {
        const std::size_t nulls = values.size();
        values.push_back(0);
        for (int column = 0; column + 1U < width; ++column) {
            values[nulls] |= std::int64_t{row.isNull(column) ? 1 : 0} << column;
            values.push_back(row.integer(column));
        }
        if (values.size() == kRowsInAPart * width) {
            reportProgress(scan.stage);
            visit(values, width);
            values.clear();
        }
    }
    visit(values, width);
}

}  // namespace

void scanIntegers(const Database& database, const IntegerScan& scan, const Visit& visit) {
    Statement whole(database, "SELECT " + scan.columns + " FROM " + scan.table +
                                  (scan.rows ? " WHERE _rowid_ BETWEEN " + std::to_string(scan.rows->first) +
                                                   " AND " + std::to_string(scan.rows->second)
                                             : ""));
    const std::size_t width = whole.columnCount() + 1;
    if (const auto rows = rowsToShareOut(database, scan)) {
        readInParts(database, scan, width, *rows, visit);
    } else {
        readInOne(whole, scan, width, visit);
    }
}

}  // namespace slicescope::sqlite
