#include "collector/store/store_writer.h"

#include "collector/store/schema.h"
#include "collector/store/trace_connection.h"

namespace slicescope {
namespace {

using namespace std::chrono_literals;

/// About 20,000 rows, which take a few milliseconds and stay in the processor's cache.
constexpr std::size_t kBatchBytes = 1 << 20;
/// What may pile up while the disk is busy: over a second's worth at a million events a second.
constexpr std::size_t kMostPendingBytes = 64 << 20;
/// About one page of the file.
constexpr std::size_t kLastPortionBytes = 16 << 10;
/// Folding is best begun at a checkpoint, so that it is over by the next. add() holds out longer.
constexpr std::int64_t kLongLogBytes = 6 << 20;
constexpr std::int64_t kOverlongLogBytes = 16 << 20;
constexpr auto kFlushTimeout = 50ms;

std::int64_t storedId(std::uint32_t value) { return value == kNone ? PendingRows::kNull : value; }

template <class Event>
std::int64_t durationOf(const Event& event) {
    return schema::difference(event.end, event.start);
}

template <class Action>
bool fits(Action action) {
    try {
        action();
        return true;
    } catch (const StorageFull&) {
        return false;
    }
}

[[noreturn]] void failFull(const std::filesystem::path& path, const std::string& cause, bool isKept) {
    throw StorageFull((isKept ? "cannot write more of " : "cannot write ") + path.string() + ": " + cause +
                      (isKept ? ". The trace is kept, and marked incomplete." : ". Nothing was kept.") +
                      " Free some space, or choose another disk with -o.");
}

}  // namespace

StoreWriter::StoreWriter(const std::filesystem::path& path, Existing existing, WhenFull whenFull)
    : whenFull_(whenFull), commitAtBytes_(kBatchBytes) {
    try {
        file_ = std::make_unique<TraceFile>(path, existing == Existing::Replace);
        connection_ = std::make_unique<TraceConnection>(*file_);
    } catch (const StorageFull& full) {
        failFull(path, full.what(), false);
    }
}

StoreWriter::~StoreWriter() = default;

std::int64_t StoreWriter::sinceOrigin(Nanos time) {
    // CUPTI gives 0 for a time it lacks, which would make every later start 8 bytes long.
    if (time == 0) {
        return PendingRows::kNull;
    }
    if (!origin_) {
        origin_ = time;
    }
    return schema::difference(time, *origin_);
}

template <class... Values>
void StoreWriter::addRow(EventTable table, Values... row) {
    pending_.add(table, row...);
    if (pending_.bytes() >= commitAtBytes_) {
        makeRoom();
    }
}

void StoreWriter::add(const Kernel& kernel) {
    addRow(EventTable::Kernels, sinceOrigin(kernel.start), durationOf(kernel), kernel.stream, kernel.launch,
           kernel.correlation, storedId(kernel.channel));
}

void StoreWriter::add(const Transfer& transfer) {
    addRow(EventTable::Transfers, sinceOrigin(transfer.start), durationOf(transfer), transfer.stream,
           transfer.correlation, storedId(transfer.channel), transfer.bytes, transfer.kind, transfer.from,
           transfer.to, transfer.graphNode);
}

void StoreWriter::add(const Call& call) {
    addRow(EventTable::Calls, sinceOrigin(call.start), durationOf(call), call.thread, call.function,
           call.correlation, call.result);
}

void StoreWriter::add(const Range& range) {
    addRow(EventTable::Ranges, sinceOrigin(range.start), durationOf(range), range.thread, range.name,
           range.domain, range.isMark);
}

void StoreWriter::add(const Sync& sync) {
    addRow(EventTable::Syncs, sinceOrigin(sync.start), durationOf(sync), sync.context, storedId(sync.stream),
           sync.correlation, storedId(sync.event), sync.recording);
}

void StoreWriter::add(const EventRecord& record) {
    addRow(EventTable::Records, record.stream, record.correlation, record.event, record.recording);
}

void StoreWriter::add(const Overhead& overhead) {
    addRow(EventTable::Overheads, sinceOrigin(overhead.start), durationOf(overhead), overhead.thread,
           overhead.name);
}

void StoreWriter::add(const ContextSwitch& contextSwitch) {
    addRow(EventTable::Switches, sinceOrigin(contextSwitch.time), contextSwitch.context,
           contextSwitch.entered);
}

void StoreWriter::add(const MemoryEvent& event) {
    addRow(EventTable::Memory, sinceOrigin(event.start), durationOf(event), event.process, event.kind,
           event.detail, event.address, event.amount, storedId(event.gpu), storedId(event.thread),
           storedId(event.stream), event.correlation, event.site);
}

void StoreWriter::add(const Sample& sample) {
    addRow(EventTable::Samples, sinceOrigin(sample.time), sample.counter, sample.value);
}

void StoreWriter::add(const Job& job) {
    addRow(EventTable::Jobs, sinceOrigin(job.start), durationOf(job), sinceOrigin(job.submitted),
           storedId(job.process), job.kind, job.engine, job.sequence);
}

template <class Action>
void StoreWriter::untilDiskFills(Action action) {
    if (!connection_) {
        pending_.clear();
        return;
    }
    try {
        action();
    } catch (const StorageFull& full) {
        if (connection_ && whenFull_ == WhenFull::KeepWhatFits) {
            keepWhatFits(full.what());
        }
        connection_.reset();
        const std::unique_ptr<TraceFile> file = std::move(file_);
        failFull(file->path(), full.what(), !file->isDraft());
    }
}

void StoreWriter::makeRoom() {
    untilDiskFills([&] {
        if (pending_.bytes() >= kMostPendingBytes || connection_->awaitCheckpoint(0ms)) {
            connection_->awaitCheckpoint();
            commit();
            connection_->checkpointLogIfOver(kOverlongLogBytes);
        }
    });
    commitAtBytes_ = pending_.bytes() + kBatchBytes;
}

void StoreWriter::commit(Portion portion) {
    // A copy, because it must forget what a failed transaction wrote.
    CatalogWriter catalogWriter = catalogWriter_;
    connection_->transact([&] {
        const sqlite::Database& database = connection_->database();
        sqlite::Statement(database, "UPDATE trace SET origin_ns = ?").runWith(origin_.value_or(0));
        catalogWriter.write(database, catalog());
        connection_->inserter().insert(pending_, portion);
    });
    catalogWriter_ = catalogWriter;
    hasCommittedEvents_ = hasCommittedEvents_ || pending_.bytes() > 0;
    if (portion.index + 1 == portion.of) {
        pending_.clear();
        commitAtBytes_ = kBatchBytes;
    }
}

void StoreWriter::flush() {
    untilDiskFills([&] {
        if (connection_->awaitCheckpoint(kFlushTimeout)) {
            commit();
            connection_->checkpointLogIfOver(kLongLogBytes);
        }
        if (file_->isDraft()) {
            file_->publish();
            // SQLite names the log after the name by which it opened the database.
            connection_.reset();
            connection_ = std::make_unique<TraceConnection>(*file_);
            connection_->startLog();
        }
    });
}

void StoreWriter::finish() {
    untilDiskFills([&] {
        const bool isCommitted = fits([&] {
            connection_->awaitCheckpoint();
            commit();
        });
        if (!isCommitted) {
            // The log's space may be enough for the rest.
            connection_->endLog();
            commit();
        }
        connection_->endLog();
        connection_.reset();
        if (file_->isDraft()) {
            file_->publish();
        }
        file_.reset();
    });
}

void StoreWriter::keepWhatFits(const std::string& cause) {
    const Problem problem{"disk_full", 1,
                          "The trace ends early, as no more could be written: " + cause + "."};
    catalog().addProblem(problem);
    catalog().setComplete(false);
    fits([&] { connection_->endLog(); });
    // First and by itself, since it changes pages that the file has already.
    fits([&] {
        connection_->transact([&] {
            connection_->database().execute("UPDATE trace SET complete = 0");
            sqlite::Statement(connection_->database(), "INSERT INTO problems VALUES (?,?,?)")
                .runWith(problem.kind, problem.count, problem.message);
        });
    });
    fits([&] {
        const std::size_t portions = pending_.bytes() / kLastPortionBytes + 1;
        for (std::size_t index = 0; index < portions; ++index) {
            commit({index, portions});
        }
    });
    pending_.clear();
    fits([&] { connection_->endLog(); });
    connection_.reset();
    if (file_->isDraft() && hasCommittedEvents_) {
        fits([&] { file_->publish(); });
    }
}

}  // namespace slicescope
