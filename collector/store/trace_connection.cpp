#include "collector/store/trace_connection.h"

#include "collector/base/blocked_signals.h"
#include "collector/store/schema.h"

namespace slicescope {
namespace {

constexpr int kPageBytes = 8192;
/// A log that has outgrown this, because a reader held on to it, is cut back.
constexpr int kKeptLogBytes = 24 << 20;

std::string pragma(const std::string& name, std::int64_t value) {
    return "PRAGMA " + name + " = " + std::to_string(value) + ";";
}

}  // namespace

TraceConnection::TraceConnection(TraceFile& file)
    : file_(file), database_(file.path(), file.nameForSqlite(), sqlite::lentFilesVfs()) {
    // With no spilling, nothing is written before a transaction's space has been claimed.
    database_.execute(pragma("page_size", kPageBytes) +
                      "PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF; PRAGMA cache_spill = OFF;"
                      "PRAGMA temp_store = MEMORY; PRAGMA secure_delete = OFF");
    if (bytesInUse() == 0) {
        transact([&] {
            database_.execute(pragma("application_id", schema::kApplicationId) +
                              pragma("user_version", schema::kVersion) + schema::definition() +
                              "INSERT INTO trace VALUES (0, 0)");
        });
    }
    inserter_.emplace(database_);
}

std::int64_t TraceConnection::bytesInUse() const {
    return database_.integer("PRAGMA page_count") * kPageBytes;
}

void TraceConnection::transact(const std::function<void()>& write) {
    database_.execute("BEGIN");
    try {
        write();
        // What is in the log has its place in the database, so a full disk cannot strand it there.
        file_.growTo(bytesInUse());
        database_.execute("COMMIT");
    } catch (...) {
        // This fails if SQLite has rolled back by itself.
        database_.tryToExecute("ROLLBACK");
        throw;
    }
}

void TraceConnection::startLog() {
    file_.createLog();
    database_.execute("PRAGMA journal_mode = WAL;" + pragma("journal_size_limit", kKeptLogBytes));
    hasLog_ = true;
    // This also turns off SQLite's own checkpoints.
    sqlite3_wal_hook(
        database_.handle(),
        [](void* pagesInLog, sqlite3*, const char*, int pages) {
            *static_cast<int*>(pagesInLog) = pages;
            return SQLITE_OK;
        },
        &pagesInLog_);
    // Opens the log now, so that readers find it in use.
    bytesInUse();
    const AllSignalsBlocked blocked;
    firstSync_ = std::async(std::launch::async, [this] { file_.sync(); });
}

void TraceConnection::endLog() {
    if (firstSync_.valid()) {
        firstSync_.get();
    }
    if (hasLog_) {
        database_.execute("PRAGMA synchronous = NORMAL; PRAGMA wal_checkpoint");
        if (!database_.tryToExecute("PRAGMA journal_mode = MEMORY")) {
            return;
        }
        database_.execute("PRAGMA synchronous = OFF");
        hasLog_ = false;
        file_.releaseLog();
    }
    file_.cutTo(bytesInUse());
    file_.sync();
}

void TraceConnection::checkpointLog() const {
    // Syncing around the checkpoint is what keeps a power cut from damaging the file. The write after
    // it starts the log afresh, which syncs once more.
    database_.execute("PRAGMA synchronous = NORMAL; PRAGMA wal_checkpoint;" +
                      pragma("user_version", schema::kVersion) + "PRAGMA synchronous = OFF");
}

void TraceConnection::checkpointLogIfOver(std::int64_t bytes) {
    if (hasLog_ && pagesInLog_ > bytes / kPageBytes) {
        const AllSignalsBlocked blocked;
        checkpoint_ = std::async(std::launch::async, [this] { checkpointLog(); });
    }
}

bool TraceConnection::awaitCheckpoint(std::chrono::milliseconds timeout) {
    if (checkpoint_.valid() && checkpoint_.wait_for(timeout) != std::future_status::ready) {
        return false;
    }
    awaitCheckpoint();
    return true;
}

void TraceConnection::awaitCheckpoint() {
    if (checkpoint_.valid()) {
        checkpoint_.get();
    }
}

}  // namespace slicescope
