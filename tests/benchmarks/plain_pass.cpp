// What report_benchmark.py compares Slicescope with: one pass over every column of a trace's events.

#include <sqlite3.h>

#include <cstdint>
#include <iostream>
#include <string>

int main(int count, char** arguments) {
    if (count != 2) {
        std::cerr << "Name one .sscope file.\n";
        return 2;
    }
    sqlite3* database = nullptr;
    sqlite3_open_v2(arguments[1], &database, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, nullptr);
    std::uint64_t rows = 0;
    std::uint64_t sum = 0;
    for (const std::string kind :
         {"kernel", "transfer", "call", "range", "sync", "record", "overhead", "switch"}) {
        sqlite3_stmt* row = nullptr;
        sqlite3_prepare_v2(database, ("SELECT * FROM " + kind + "_events").c_str(), -1, &row, nullptr);
        const int columns = sqlite3_column_count(row);
        for (; sqlite3_step(row) == SQLITE_ROW; ++rows) {
            for (int column = 0; column < columns; ++column) {
                sum += sqlite3_column_int64(row, column);
            }
        }
        sqlite3_finalize(row);
    }
    sqlite3_close(database);
    std::cout << rows << " rows, with the sum " << sum << '\n';
    return rows > 0 ? 0 : 1;
}
