#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "collector/events/event_sink.h"
#include "collector/store/catalog_writer.h"
#include "collector/store/event_blocks.h"
#include "collector/store/file_naming.h"
#include "collector/store/pending_rows.h"

namespace slicescope {

class TraceConnection;
class TraceFile;

/// Writes a trace file. After each flush() the file opens with all events so far, even if this
/// process is then killed. Failures throw Error.
///
/// When the disk fills, the call that finds out keeps what fits, marks the trace incomplete, closes it
/// and throws StorageFull. Later calls do nothing.
class StoreWriter final : public EventSink {
public:
    using Existing = ExistingFile;
    /// Nothing is for a copy, which can be made again, and is written without flushes.
    enum class WhenFull { KeepWhatFits, KeepNothing };

    /// A file that is to be replaced stays as it is until the first flush. A writer that may step aside
    /// also waits for work on a GPU or a DLA, and with none leaves that file alone.
    explicit StoreWriter(const std::filesystem::path& path, Existing existing = Existing::Refuse,
                         WhenFull whenFull = WhenFull::KeepWhatFits, WhenTaken whenTaken = WhenTaken::Fail);
    /// Leaves no file behind if there was no flush.
    ~StoreWriter() override;

    void take(AnyEvent event) override;
    /// Rather than wait long for a slow disk, leaves its work to the next call. So call it regularly,
    /// whether or not there are new events.
    void flush() override;

    /// Makes the trace one self-contained file. Later calls do nothing.
    void finish();
    /// A cause makes that flush act as if the disk were full.
    using WhyNoMoreSpace = std::function<std::optional<std::string>()>;
    void askBeforeEachFlush(WhyNoMoreSpace ask) { whyNoMoreSpace_ = std::move(ask); }

    /// After finish(), the name that the file got.
    const std::filesystem::path& path() const { return path_; }
    bool hasWork() const { return hasWork_; }

private:
    template <class Event>
    std::array<std::int64_t, kFieldCount<Event>> rowOf(const Event& event);
    std::int64_t sinceOrigin(Nanos time);

    bool mayPublish() const;
    void publishAtLast();
    void makeRoom();
    void commit(Portion portion = {});
    void keepWhatFits(const std::string& cause);
    template <class Action>
    void untilDiskFills(Action action);

    WhenFull whenFull_;
    WhenTaken whenTaken_;
    std::filesystem::path path_;
    WhyNoMoreSpace whyNoMoreSpace_;
    bool hasWork_ = false;
    std::unique_ptr<TraceFile> file_;
    /// Null once closed.
    std::unique_ptr<TraceConnection> connection_;
    PendingRows pending_;
    EventBlocks blocks_;
    /// The size of pending_ at which add() next tries to commit.
    std::size_t commitAtBytes_;
    bool hasCommittedEvents_ = false;
    std::optional<Nanos> origin_;
    CatalogWriter catalogWriter_;
};

}  // namespace slicescope
