#include "collector/store/store_writer.h"

#include <unistd.h>

#include "collector/events/error.h"
#include "collector/store/row_inserter.h"
#include "collector/store/schema.h"

namespace slicescope {
namespace {

namespace fs = std::filesystem;

std::int64_t nullIfNone(std::uint32_t value) { return value == kNone ? RowInserter::kNull : value; }

template <class Event>
std::int64_t durationOf(const Event& event) {
    return schema::difference(event.end, event.start);
}

void checkMayWrite(const fs::path& path, StoreWriter::Existing existing) {
    std::error_code ignored;
    const fs::file_status status = fs::symlink_status(path, ignored);
    if (fs::exists(status) && !fs::is_regular_file(status) && !fs::is_symlink(status)) {
        throw Error("cannot write " + path.string() + ": it is not a file. Name a file with -o.");
    }
    if (fs::exists(status) && existing == StoreWriter::Existing::Refuse) {
        throw Error(path.string() + " already exists. Choose another name with -o, or pass --force.");
    }
    const fs::path folder = fs::absolute(path).parent_path();
    if (access(folder.c_str(), W_OK | X_OK) != 0) {
        throw Error("cannot write " + path.string() + ": " + std::generic_category().message(errno) +
                    ". Choose a writable folder with -o.");
    }
}

void createEmptyTrace(const fs::path& path) {
    const sqlite::Database database(path, sqlite::Database::Access::Write);
    database.execute("PRAGMA page_size = 8192; PRAGMA synchronous = OFF; BEGIN");
    database.execute("PRAGMA application_id = " + std::to_string(schema::kApplicationId));
    database.execute("PRAGMA user_version = " + std::to_string(schema::kVersion));
    database.execute(schema::kTables);
    database.execute(schema::kViews);
    database.execute("INSERT INTO trace VALUES (0, 0); COMMIT");
}

}  // namespace

struct StoreWriter::Connection {
    Connection(const fs::path& path, const std::string& journal)
        : database(path, sqlite::Database::Access::Write) {
        database.execute("PRAGMA journal_mode = " + journal + "; PRAGMA synchronous = NORMAL; BEGIN");
    }

    sqlite::Database database;
    RowInserter kernels{database, "kernel_events"};
    RowInserter transfers{database, "transfer_events"};
    RowInserter calls{database, "call_events"};
    RowInserter ranges{database, "range_events"};
    RowInserter syncs{database, "sync_events"};
    RowInserter records{database, "record_events"};
    RowInserter overheads{database, "overhead_events"};
    RowInserter switches{database, "switch_events"};
};

StoreWriter::StoreWriter(const fs::path& path, Existing existing)
    : path_(path), draft_(path.string() + ".part" + std::to_string(getpid())), existing_(existing) {
    checkMayWrite(path_, existing_);
    std::error_code ignored;
    fs::remove(draft_, ignored);
    try {
        createEmptyTrace(draft_);
        connection_ = std::make_unique<Connection>(draft_, "OFF");
    } catch (const Error&) {
        fs::remove(draft_, ignored);
        throw;
    }
}

StoreWriter::~StoreWriter() {
    connection_.reset();
    if (!draft_.empty()) {
        std::error_code ignored;
        fs::remove(draft_, ignored);
    }
}

std::int64_t StoreWriter::sinceOrigin(Nanos time) {
    // CUPTI gives 0 for a time it lacks, which would make every later start 8 bytes long.
    if (!origin_ && time != 0) {
        origin_ = time;
        sqlite::Statement(connection_->database, "UPDATE trace SET origin_ns = ?").runWith(time);
    }
    return time != 0 ? schema::difference(time, *origin_) : RowInserter::kNull;
}

void StoreWriter::add(const Kernel& kernel) {
    connection_->kernels.add({sinceOrigin(kernel.start), durationOf(kernel), kernel.stream, kernel.launch,
                              kernel.correlation, nullIfNone(kernel.channel)});
}

void StoreWriter::add(const Transfer& transfer) {
    connection_->transfers.add({sinceOrigin(transfer.start), durationOf(transfer), transfer.stream,
                                transfer.correlation, nullIfNone(transfer.channel), transfer.bytes,
                                static_cast<int>(transfer.kind), static_cast<int>(transfer.from),
                                static_cast<int>(transfer.to), transfer.graphNode});
}

void StoreWriter::add(const Call& call) {
    connection_->calls.add({sinceOrigin(call.start), durationOf(call), call.thread, call.function,
                            call.correlation, call.result});
}

void StoreWriter::add(const Range& range) {
    connection_->ranges.add({sinceOrigin(range.start), durationOf(range), range.thread, range.name,
                             range.domain, range.isMark ? 1 : 0});
}

void StoreWriter::add(const Sync& sync) {
    connection_->syncs.add({sinceOrigin(sync.start), durationOf(sync), sync.context, nullIfNone(sync.stream),
                            sync.correlation, nullIfNone(sync.event), sync.recording});
}

void StoreWriter::add(const EventRecord& record) {
    connection_->records.add({record.stream, record.correlation, record.event, record.recording});
}

void StoreWriter::add(const Overhead& overhead) {
    connection_->overheads.add(
        {sinceOrigin(overhead.start), durationOf(overhead), overhead.thread, overhead.name});
}

void StoreWriter::add(const ContextSwitch& contextSwitch) {
    connection_->switches.add(
        {sinceOrigin(contextSwitch.time), contextSwitch.context, contextSwitch.entered ? 1 : 0});
}

void StoreWriter::commit() {
    Connection& open = *connection_;
    for (RowInserter* rows : {&open.kernels, &open.transfers, &open.calls, &open.ranges, &open.syncs,
                              &open.records, &open.overheads, &open.switches}) {
        rows->flush();
    }
    catalogWriter_.write(open.database, catalog());
    open.database.execute("COMMIT");
}

void StoreWriter::publish() {
    connection_.reset();
    checkMayWrite(path_, existing_);
    std::error_code failure;
    // A log that a killed recorder left would be replayed into the new file.
    for (const char* suffix : {"-wal", "-shm", "-journal"}) {
        fs::remove(path_.string() + suffix, failure);
    }
    fs::rename(draft_, path_, failure);
    if (failure) {
        throw Error("cannot write " + path_.string() + ": " + failure.message() +
                    ". Choose another name with -o.");
    }
    draft_.clear();
}

void StoreWriter::checkpoint() {
    commit();
    if (draft_.empty()) {
        connection_->database.execute("BEGIN");
        return;
    }
    publish();
    connection_ = std::make_unique<Connection>(path_, "WAL");
}

void StoreWriter::finish() {
    commit();
    if (!draft_.empty()) {
        publish();
        return;
    }
    // This fails while a reader has the file open. The last to close it then folds the log in.
    sqlite3_exec(connection_->database.handle(), "PRAGMA journal_mode = DELETE", nullptr, nullptr, nullptr);
    connection_.reset();
}

}  // namespace slicescope
