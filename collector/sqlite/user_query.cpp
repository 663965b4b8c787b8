#include "collector/sqlite/user_query.h"

#include <numeric>

#include "collector/base/progress.h"

namespace slicescope::sqlite {
namespace {

constexpr const char* kOnlyReads =
    "the query is read-only: it takes one SELECT, and changes no trace and no file.";

std::string lowered(std::string_view text) {
    std::string lower(text);
    std::ranges::transform(lower, lower.begin(), [](char letter) {
        return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
    });
    return lower;
}

/// Levenshtein's. A name that is part of the other, as `start` is of `start_ns`, counts as near.
std::size_t distanceOf(std::string_view typed, std::string_view name) {
    std::vector<std::size_t> costs(name.size() + 1);
    std::iota(costs.begin(), costs.end(), 0);
    for (const char letter : typed) {
        std::size_t diagonal = costs[0]++;
        for (std::size_t index = 1; index <= name.size(); ++index) {
            const std::size_t replaced =
                std::exchange(diagonal, costs[index]) + (letter == name[index - 1] ? 0 : 1);
            costs[index] = std::min({replaced, costs[index] + 1, costs[index - 1] + 1});
        }
    }
    const bool isPart = name.find(typed) != std::string_view::npos;
    return isPart ? costs.back() : 4 * costs.back();
}

/// Completes SQLite's message. For a column, it looks in the tables that the statement names.
std::string suggest(const Database& database, const std::string& sql, std::string_view wanted,
                    bool isColumn) {
    constexpr std::size_t kLongestName = 100;
    const std::string typed = lowered(wanted.substr(wanted.rfind('.') + 1, kLongestName));
    std::optional<std::tuple<std::size_t, std::string, std::string>> nearest;
    const auto consider = [&](const std::string& name, const std::string& table) {
        const std::tuple candidate(distanceOf(typed, name), name, table);
        nearest = std::min(nearest.value_or(candidate), candidate);
    };
    for (Statement tables(database, "SELECT name FROM sqlite_master"); tables.step();) {
        const std::string table(tables.text(0));
        if (!isColumn) {
            consider(table, table);
        } else if (mentions(sql, table)) {
            for (Statement columns(database, "PRAGMA table_info(" + quotedName(table) + ")");
                 columns.step();) {
                consider(std::string(columns.text(1)), table);
            }
        }
    }
    if (!nearest) {
        return "";
    }
    const auto& [distance, name, table] = *nearest;
    return isColumn ? " The nearest is " + name + ", of " + table + "; PRAGMA table_info(" + table +
                          ") lists them."
                    : " The nearest is " + name + "; SELECT name FROM sqlite_master lists them.";
}

int allowOnlyReading(void* /*unused*/, int action, const char* subject, const char* /*detail*/,
                     const char* /*schema*/, const char* /*view*/) {
    if (action == SQLITE_PRAGMA) {
        return lowered(subject).starts_with("table_") ? SQLITE_OK : SQLITE_DENY;
    }
    // Whatever else would write is told by its statement. These would pass for reading.
    const bool isRefused = action == SQLITE_ATTACH || action == SQLITE_DETACH ||
                           action == SQLITE_TRANSACTION || action == SQLITE_SAVEPOINT;
    return isRefused ? SQLITE_DENY : SQLITE_OK;
}

}  // namespace

bool mentions(std::string_view sql, std::string_view name) {
    const std::string text = " " + lowered(sql) + " ";
    const auto continuesWord = [](char letter) { return (letter >= 'a' && letter <= 'z') || letter == '_'; };
    for (std::size_t at = text.find(name); at != std::string::npos; at = text.find(name, at + 1)) {
        if (!continuesWord(text[at - 1]) && !continuesWord(text[at + name.size()])) {
            return true;
        }
    }
    return false;
}

UserQuery::UserQuery(const Database& database, const std::string& sql) : database_(database), sql_(sql) {
    constexpr int kStepsBetweenReports = 20'000;
    sqlite3* const connection = database.handle();
    database.execute("PRAGMA temp_store = MEMORY; PRAGMA query_only = ON");
    // Or a misspelt "column" would silently be a text.
    sqlite3_db_config(connection, SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
    sqlite3_set_authorizer(connection, allowOnlyReading, nullptr);
    sqlite3_progress_handler(
        connection, kStepsBetweenReports,
        [](void* /*unused*/) {
            return ProgressScope::current() != nullptr && ProgressScope::current()->isCancelled ? 1 : 0;
        },
        nullptr);
    for (const char* rest = sql.c_str(); *rest != '\0';) {
        sqlite3_stmt* prepared = nullptr;
        if (sqlite3_prepare_v2(connection, rest, -1, &prepared, &rest) != SQLITE_OK) {
            fail();
        }
        if (prepared != nullptr && statement_) {
            sqlite3_finalize(prepared);
            throw Error("the SQL has more than one statement. Run each by itself, or join them with WITH.");
        }
        if (prepared != nullptr) {
            statement_.reset(prepared);
        }
    }
    if (!statement_) {
        throw Error("the SQL is empty. Give a statement, such as 'SELECT count(*) FROM kernels'.");
    }
    if (sqlite3_stmt_readonly(statement_.get()) == 0) {
        throw Error(kOnlyReads);
    }
}

std::vector<std::string> UserQuery::columnNames() const {
    std::vector<std::string> names(sqlite3_column_count(statement_.get()));
    for (int column = 0; std::string & name : names) {
        name = sqlite3_column_name(statement_.get(), column++);
    }
    return names;
}

bool UserQuery::step() {
    const int result = sqlite3_step(statement_.get());
    if (result != SQLITE_ROW && result != SQLITE_DONE) {
        fail();
    }
    return result == SQLITE_ROW;
}

Value UserQuery::value(int column) const {
    sqlite3_stmt* const row = statement_.get();
    switch (sqlite3_column_type(row, column)) {
        case SQLITE_NULL: return {};
        case SQLITE_INTEGER: return std::int64_t{sqlite3_column_int64(row, column)};
        case SQLITE_FLOAT: return sqlite3_column_double(row, column);
        default:
            const auto* const text = reinterpret_cast<const char*>(sqlite3_column_text(row, column));
            return std::string_view(text, sqlite3_column_bytes(row, column));
    }
}

void UserQuery::fail() const {
    checkCancelled();
    const int code = sqlite3_errcode(database_.handle());
    const std::string message = sqlite3_errmsg(database_.handle());
    if (code == SQLITE_NOMEM) {
        throw std::bad_alloc();
    }
    if (code == SQLITE_AUTH || code == SQLITE_READONLY || message.ends_with("may not be modified") ||
        message.starts_with("cannot modify")) {
        throw Error(kOnlyReads);
    }
    std::string hint;
    for (const std::string_view lead : {"no such table: ", "no such column: ", "cannot join using column "}) {
        if (message.starts_with(lead)) {
            const std::string_view rest = std::string_view(message).substr(lead.size());
            hint = suggest(database_, sql_, rest.substr(0, rest.find(" - ")), !lead.ends_with("table: "));
        }
    }
    if (message.starts_with("no such column: ") && sql_.find('"') != std::string::npos) {
        hint += " A text goes in single quotes.";
    }
    throw Error("SQLite says: " + message + "." + hint);
}

}  // namespace slicescope::sqlite
