#pragma once

#include <chrono>
#include <functional>
#include <future>

#include "collector/store/pending_rows.h"
#include "collector/store/trace_file.h"

namespace slicescope {

/// Transactions on a trace that is being written. None of them waits for the disk: only a checkpoint of the
/// log into the database does, on a thread of its own.
class TraceConnection {
public:
    /// Gives an empty file its tables.
    explicit TraceConnection(TraceFile& file);

    const sqlite::Database& database() const { return database_; }
    RowInserter& inserter() { return *inserter_; }

    /// Keeps all that `write` does, or throws and keeps nothing.
    void transact(const std::function<void()>& write);

    /// From now on the file can be read, and survives our death at any moment.
    void startLog();
    /// Makes the file self-contained. That cannot be done while a reader has it open.
    void endLog();

    void checkpointLogIfOver(std::int64_t bytes);
    /// Nothing else may be called during a checkpoint. Throws what it threw.
    bool awaitCheckpoint(std::chrono::milliseconds timeout);
    void awaitCheckpoint();

private:
    void checkpointLog() const;
    std::int64_t bytesInUse() const;

    TraceFile& file_;
    sqlite::Database database_;
    std::optional<RowInserter> inserter_;
    bool hasLog_ = false;
    int pagesInLog_ = 0;
    // Last, so that their destructors wait while the rest is still there.
    std::future<void> firstSync_;
    std::future<void> checkpoint_;
};

}  // namespace slicescope
