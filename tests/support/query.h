#pragma once

#include <sqlite3.h>

#include <filesystem>
#include <string>

namespace slicescope::test {

/// The rows of a query over a trace file, as the sqlite3 shell prints them: `a|b`, one to a line.
inline std::string query(const std::filesystem::path& trace, const std::string& sql) {
    // Not through our own wrapper, which turns the views off.
    sqlite3* database = nullptr;
    sqlite3_open_v2(trace.c_str(), &database, SQLITE_OPEN_READONLY, nullptr);
    std::string rows;
    const auto addRow = [](void* text, int columns, char** values, char** /*names*/) {
        std::string& all = *static_cast<std::string*>(text);
        for (int column = 0; column < columns; ++column) {
            all += column > 0 ? "|" : (all.empty() ? "" : "\n");
            all += values[column] != nullptr ? values[column] : "";
        }
        return 0;
    };
    if (sqlite3_exec(database, sql.c_str(), addRow, &rows, nullptr) != SQLITE_OK) {
        rows = sqlite3_errmsg(database);
    }
    sqlite3_close(database);
    return rows;
}

}  // namespace slicescope::test
