#include "collector/sqlite/sqlite.h"

#include <strings.h>

#include "collector/base/system_error.h"
#include "collector/events/event_sink.h"
#include "collector/events/limits.h"
#include "collector/sqlite/unfinished_database.h"

namespace slicescope::sqlite {
namespace {

constexpr const char* kEndless = "it yields more than a file of its size can hold";

/// SQLite reads a file in WAL mode by creating side files, which fails in a read-only folder and
/// litters a writable one. Without a log or a journal to replay, none of that is needed.
std::string readOnlyUri(const std::filesystem::path& path) {
    std::string uri = "file://";
    for (const char letter : std::filesystem::absolute(path).string()) {
        switch (letter) {
            case '%': uri += "%25"; break;
            case '?': uri += "%3F"; break;
            case '#': uri += "%23"; break;
            default: uri += letter;
        }
    }
    std::error_code ignored;
    const std::string real = std::filesystem::weakly_canonical(path, ignored).string();
    const bool hasLog = std::filesystem::is_regular_file(real + "-wal", ignored) || logBytes(path) > 0;
    return uri + (hasLog ? "?mode=ro" : "?immutable=1");
}

}  // namespace

bool isLackOfSpace(int error) { return error == ENOSPC || error == EDQUOT || error == EFBIG; }

std::string quotedName(std::string_view name) {
    std::string quoted = "\"";
    for (const char letter : name) {
        quoted.append(letter == '"' ? 2 : 1, letter);
    }
    return quoted + '"';
}

Statement::Statement(const Database& database, const std::string& sql) : database_(&database) {
    sqlite3_stmt* statement = nullptr;
    if (sqlite3_prepare_v2(database.handle(), sql.c_str(), -1, &statement, nullptr) != SQLITE_OK) {
        database.fail();
    }
    handle_.reset(statement);
}

bool Statement::step() {
    const int status = sqlite3_step(handle_.get());
    if (status != SQLITE_ROW && status != SQLITE_DONE && (status != SQLITE_CORRUPT || !database_->isCut())) {
        database_->fail();
    }
    return status == SQLITE_ROW;
}

void Statement::run() {
    const int status = sqlite3_step(handle_.get());
    // Also after a failure, so that the statement can be tried again.
    sqlite3_reset(handle_.get());
    if (status != SQLITE_DONE) {
        database_->fail();
    }
}

void Statement::bind(int index, std::string_view text) {
    sqlite3_bind_text64(handle_.get(), index + 1, text.empty() ? "" : text.data(), text.size(),
                        SQLITE_TRANSIENT, SQLITE_UTF8);
}

std::string_view Statement::text(int column) const {
    const auto* bytes = reinterpret_cast<const char*>(sqlite3_column_text(handle_.get(), column));
    const int length = sqlite3_column_bytes(handle_.get(), column);
    // Rows can share one long text, through a default value or the same overflow pages.
    if (!database_->isWritable_ && !database_->guard_.spend(length)) {
        database_->failDamaged(kEndless);
    }
    return bytes == nullptr ? std::string_view() : std::string_view(bytes, length);
}

Database::Database(std::filesystem::path path) : path_(std::move(path)) {
    openToRead();
    std::error_code ignored;
    guard_.admitStoredColumns(*this, std::filesystem::file_size(path_, ignored) + logBytes(path_));
}

Database::Database(std::filesystem::path path, const std::string& name, const char* vfs)
    : path_(std::move(path)), isWritable_(true) {
    open(name, SQLITE_OPEN_READWRITE, vfs);
}

Database::~Database() = default;

void Database::openToRead() {
    open(readOnlyUri(path_), SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, nullptr);
    wholePages_ = WholePages::ofCutFile(path_);
    if (wholePages_) {
        isCut_ = true;
        const auto size = std::ssize(wholePages_->bytes());
        sqlite3_deserialize(handle(), "main", wholePages_->bytes().data(), size, size,
                            SQLITE_DESERIALIZE_READONLY);
        // This makes SQLite accept a schema that lacks its end.
        sqlite3_db_config(handle(), SQLITE_DBCONFIG_WRITABLE_SCHEMA, 1, nullptr);
    }
    if (takeSnapshot()) {
        return;
    }
    // To replay a log, SQLite has to write beside the file, or into it.
    if (const int status = sqlite3_errcode(handle());
        status != SQLITE_CANTOPEN && status != SQLITE_READONLY) {
        fail();
    }
    isCut_ = sqlite3_extended_errcode(handle()) == SQLITE_READONLY_ROLLBACK;
    const ScratchFolder folder;
    open(copyWithLogs(path_, folder), SQLITE_OPEN_READWRITE, nullptr);
    sqlite3_db_config(handle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
    if (!takeSnapshot()) {
        fail();
    }
}

bool Database::takeSnapshot() {
    guard_.restrain(handle());
    // One snapshot for all reads, in case a recorder is still writing.
    return tryToExecute("BEGIN; PRAGMA schema_version");
}

void Database::open(const std::string& name, int flags, const char* vfs) {
    sqlite3* database = nullptr;
    const int status = sqlite3_open_v2(name.c_str(), &database, flags | SQLITE_OPEN_NOMUTEX, vfs);
    handle_.reset(database);
    if (status != SQLITE_OK) {
        fail();
    }
    sqlite3_busy_timeout(database, 2000);
}

bool Database::tryToExecute(const std::string& sql) const {
    errno = 0;
    return sqlite3_exec(handle(), sql.c_str(), nullptr, nullptr, nullptr) == SQLITE_OK;
}

void Database::execute(const std::string& sql) const {
    if (!tryToExecute(sql)) {
        fail();
    }
}

std::int64_t Database::integer(const std::string& sql) const {
    Statement query(*this, sql);
    return query.step() ? query.integer(0) : 0;
}

std::set<std::string> Database::columns(const std::string& table) const {
    if (isWritable_) {
        return storedColumns(*this, table);
    }
    const auto found = guard_.tables().find(table);
    return found == guard_.tables().end() ? std::set<std::string>() : found->second;
}

std::vector<std::string> Database::versionsOf(const std::string& table) const {
    std::vector<std::string> names;
    for (const auto& [name, columns] : guard_.tables()) {
        const std::size_t digits = name.find_last_not_of("0123456789") + 1;
        const bool isLater =
            digits < name.size() && strcasecmp(name.substr(0, digits).c_str(), (table + "_V").c_str()) == 0;
        if (isLater || strcasecmp(name.c_str(), table.c_str()) == 0) {
            names.push_back(name);
        }
    }
    return names;
}

void Database::fail() const {
    // SQLite does not note the cause of a commit that fails.
    const int systemError = isLackOfSpace(errno) ? errno : sqlite3_system_errno(handle());
    const int status = sqlite3_errcode(handle());
    const bool fromSystem = (status == SQLITE_CANTOPEN || status == SQLITE_IOERR) && systemError != 0;
    const std::string cause = fromSystem ? errorText(systemError) : sqlite3_errmsg(handle());
    if (isWritable_) {
        if (status == SQLITE_FULL || (fromSystem && isLackOfSpace(systemError))) {
            throw StorageFull(errorText(fromSystem ? systemError : ENOSPC));
        }
        throw Error("cannot write " + path_.string() + ": " + cause +
                    ". Choose a writable folder with free space.");
    }
    if (fromSystem || status == SQLITE_BUSY || status == SQLITE_READONLY) {
        throw Error("cannot read " + path_.string() + ": " + cause +
                    ". Copy it, with any -wal file beside it, to a folder of your own.");
    }
    if (status == SQLITE_TOOBIG && !guard_.tables().empty()) {
        limits::kTextBytes.fail(path_);
    }
    failDamaged(status == SQLITE_INTERRUPT ? kEndless : cause);
}

void Database::failDamaged(std::string_view cause) const {
    throw Error(path_.string() + " is damaged: " + std::string(cause) + ". Copy or record it again.");
}

}  // namespace slicescope::sqlite
