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
/// A checkpoint of the log is best begun at a flush, so that it is over by the next. add() holds out longer.
constexpr std::int64_t kLongLogBytes = 6 << 20;
constexpr std::int64_t kOverlongLogBytes = 16 << 20;
constexpr auto kFlushTimeout = 50ms;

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

StoreWriter::StoreWriter(const std::filesystem::path& path, Existing existing, WhenFull whenFull,
                         WhenTaken whenTaken)
    : whenFull_(whenFull), whenTaken_(whenTaken), path_(path), commitAtBytes_(kBatchBytes) {
    try {
        file_ = std::make_unique<TraceFile>(path, existing, whenTaken);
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

template <class Event>
std::array<std::int64_t, kFieldCount<Event>> StoreWriter::rowOf(const Event& event) {
    std::array<std::int64_t, kFieldCount<Event>> row{};
    std::size_t column = 0;
    forEachField<Event>([&](const auto& field) {
        auto value = static_cast<std::int64_t>(event.*field.member);
        if (field.role == Role::Start || field.role == Role::Time) {
            value = sinceOrigin(value);
        } else if (field.role == Role::Optional && value == std::uint32_t{kNone}) {
            value = PendingRows::kNull;
        }
        row[column++] = value;
    });
    if constexpr (Lasting<Event>) {
        row[1] = schema::difference(endOf(event), startOf(event));
    }
    return row;
}

void StoreWriter::take(AnyEvent event) {
    std::visit(
        [&]<class Event>(const Event* one) {
            pending_.add(event.index(), rowOf(*one));
            if constexpr (Timed<Event>) {
                blocks_.add(event.index(), startOf(*one), endOf(*one));
            } else {
                blocks_.add(event.index(), 0, 0);
            }
            hasWork_ = hasWork_ || KindList<Kernel, Transfer, Job>::kHas<Event>;
        },
        event);
    if (pending_.bytes() >= commitAtBytes_) {
        makeRoom();
    }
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

bool StoreWriter::mayPublish() const {
    return hasWork_ || whenTaken_ == WhenTaken::Fail || !file_->wouldReplace();
}

void StoreWriter::publishAtLast() {
    if (!mayPublish()) {
        file_->spareOlder();
    }
    file_->publish();
}

void StoreWriter::flush() {
    untilDiskFills([&] {
        if (const std::optional<std::string> cause = whyNoMoreSpace_ ? whyNoMoreSpace_() : std::nullopt) {
            connection_->awaitCheckpoint();
            throw StorageFull(*cause);
        }
        if (connection_->awaitCheckpoint(kFlushTimeout)) {
            commit();
            connection_->checkpointLogIfOver(kLongLogBytes);
        }
        if (file_->isDraft() && mayPublish()) {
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
        // The trace is whole without them.
        fits([&] { connection_->transact([&] { blocks_.write(connection_->database()); }); });
        connection_->endLog();
        connection_.reset();
        if (file_->isDraft()) {
            publishAtLast();
        }
        const std::unique_ptr<TraceFile> file = std::move(file_);
        path_ = file->path();
        file->checkHasName();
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
        fits([&] { publishAtLast(); });
    }
}

}  // namespace slicescope
